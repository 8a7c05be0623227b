#!/usr/bin/env bash
# Raw text to a sacreBLEU score through fairseq's own commands, with sentencepiece.
# usage: [DATA=folder] subword_recipe.sh CORPUS SRC TGT OUT [fairseq-train flags]
set -euo pipefail
corpus=$1 src=$2 tgt=$3 out=$4
shift 4
here=$(dirname "$0")
tokens() { python "$here/tokens.py" "$@"; }

if [ ! -d "$out/bin" ]; then
  PYTHONPATH=$here/..${PYTHONPATH:+:$PYTHONPATH} python -m examples.corpora "$corpus" "$out/text" --data "${DATA:-}"
  tokens learn "$out/text/train.$src" --model "$out/$src.spm"
  tokens learn "$out/text/train.$tgt" --model "$out/$tgt.spm" --exact
  for file in {train,valid,test}.{"$src","$tgt"}; do
    tokens split "$out/text/$file" --model "$out/${file#*.}.spm" > "$out/$file"
  done
  rm -rf "$out/bin.partial"
  fairseq-preprocess --user-dir bow_fairseq -s "$src" -t "$tgt" --destdir "$out/bin.partial" \
    --trainpref "$out/train" --validpref "$out/valid" --testpref "$out/test"
  mv "$out/bin.partial" "$out/bin"
fi

fairseq-train "$out/bin" --user-dir bow_fairseq --arch bow_lstm_small \
  --criterion bow_cross_entropy --save-dir "$out/ckpt" "$@"

fairseq-generate "$out/bin" --user-dir bow_fairseq --path "$out/ckpt/checkpoint_best.pt" \
  --beam 10 > "$out/generate.txt"
tokens hypotheses "$out/generate.txt" | tokens join - --model "$out/$tgt.spm" > "$out/output.$tgt"

# fairseq-score splits at spaces only, so its figure is not comparable with sacreBLEU's.
fairseq-score --sys "$out/output.$tgt" --ref "$out/text/test.$tgt"
sacrebleu "$out/text/test.$tgt" --input "$out/output.$tgt" --metrics bleu chrf --format text -w 2
