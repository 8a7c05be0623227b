#!/usr/bin/env bash
# The setting of Ma et al. (2018), for those who hold the LDC and NIST data. Needs jieba.
# usage: paper.sh DATA OUT [fairseq-train flags]
# DATA holds train.zh and train.en, and NAME.src.sgm and NAME.ref.sgm for each NIST set.
# mt02 is for validation; every set is translated and scored.
set -euo pipefail
data=${1:?give the data folder} out=${2:?give a folder for the run}
shift 2
tokens() { python "$(dirname "$0")/tokens.py" "$@"; }
preprocess() { fairseq-preprocess --user-dir bow_fairseq -s zh -t en "$@"; }

mkdir -p "$out"
if [ ! -d "$out/bin" ]; then
  tokens chinese-words "$data/train.zh" > "$out/train.zh"
  tokens english-words "$data/train.en" > "$out/train.en"
  tokens chinese-words "$data/mt02.src.sgm" > "$out/valid.zh"
  tokens english-words "$data/mt02.ref.sgm" > "$out/valid.en"
  rm -rf "$out/bin.partial"
  preprocess --trainpref "$out/train" --validpref "$out/valid" --destdir "$out/bin.partial" \
    --nwordssrc 50000 --nwordstgt 50000
  mv "$out/bin.partial" "$out/bin"
fi

fairseq-train "$out/bin" --user-dir bow_fairseq --arch bow_lstm_paper \
  --criterion bow_cross_entropy --save-dir "$out/ckpt" "$@"

for source in "$data"/*.src.sgm; do
  name=$(basename "$source" .src.sgm)
  tokens chinese-words "$source" |
    fairseq-interactive "$out/bin" --user-dir bow_fairseq --path "$out/ckpt/checkpoint_best.pt" \
      --beam 10 --lenpen 1 --buffer-size 2000 --batch-size 32 |
    tokens hypotheses - > "$out/$name.en"
  bow-fairseq score "$out/$name.en" --ref "$data/$name.ref.sgm" --source "$source" --lowercase
done
