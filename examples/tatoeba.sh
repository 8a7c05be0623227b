#!/usr/bin/env bash
# Tatoeba, Chinese to English.  usage: [DATA=folder] tatoeba.sh OUT [fairseq-train flags]
exec "$(dirname "$0")/subword_recipe.sh" tatoeba zh en "${1:?give a folder for the run}" "${@:2}"
