#!/usr/bin/env bash
# Multi30k, German to English.  usage: [DATA=folder] multi30k.sh OUT [fairseq-train flags]
exec "$(dirname "$0")/subword_recipe.sh" multi30k de en "${1:?give a folder for the run}" "${@:2}"
