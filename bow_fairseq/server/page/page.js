const $ = (id) => document.getElementById(id);
const LEAST_MATCH_SHOWN = 50; // percent
let latest = 0; // an earlier request's answer may come later

function say(message, failed = false) {
  $("status").textContent = message;
  $("status").classList.toggle("failed", failed);
}

async function post(path, fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...fields, api_key: $("key").value })) body.append(name, value);
  const response = await fetch(path, { method: "POST", body });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

const reporting = (action) => (event) => action(event).catch((error) => say(error.message, true));

function note(row, ...parts) {
  const item = document.createElement("li");
  item.append(...parts);
  row.querySelector(".notes").append(item);
}

const isolated = (text) => Object.assign(document.createElement("bdi"), { textContent: text });

function rowFor(sentence, number) {
  const row = $("sentence").content.firstElementChild.cloneNode(true);
  const [field, save] = [row.querySelector("textarea"), row.querySelector("button")];
  row.querySelector(".source").textContent = sentence.source;
  row.dataset.line = sentence.line ?? number;
  field.value = field.defaultValue = sentence.translation;
  field.ariaLabel = `Translation of sentence ${number + 1}`;
  row.classList.toggle("doubtful", sentence.doubtful);
  row.classList.toggle("warned", sentence.warnings.length > 0);
  row.classList.toggle("reused", sentence.matches.some((match) => match.reused));
  if (sentence.doubtful) note(row, "Doubtful: check this one.");
  for (const warning of sentence.warnings) note(row, "Warning: ", isolated(warning));
  for (const match of sentence.matches.filter((each) => each.similarity >= LEAST_MATCH_SHOWN)) {
    const label = `${match.similarity}% match in the ${match.origin}`;
    if (match.reused && match.similarity === 100) note(row, `${label}, reused.`);
    else note(row, `${label}: `, isolated(match.source), " → ", isolated(match.translation));
  }
  const correct = reporting(async () => {
    await post("suggest", { q: sentence.source, s: field.value });
    field.defaultValue = field.value;
    row.className = "reused";
    row.querySelector(".notes").replaceChildren();
    note(row, "Your correction is saved.");
    field.focus();
    save.hidden = true;
    say("Saved. Translate again to use it in the other sentences, and in the file.");
  });
  field.addEventListener("input", () => (save.hidden = field.value === field.defaultValue));
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    if (!save.hidden) correct();
  });
  save.addEventListener("click", correct);
  return row;
}

async function translate(path, fields) {
  const own = ++latest;
  say("Translating…");
  const answer = await (await post(path, fields)).json();
  if (own !== latest) return;
  const { sentences, translatedFileUrl: url, unfilledLines: unfilled = [] } = answer;
  $("sentences").replaceChildren(...sentences.map(rowFor));
  $("download").hidden = !url;
  $("download").href = url ? `download_file/${url.split("/download_file/")[1]}` : "";
  $("copy").hidden = Boolean(url) || !sentences.length;
  const doubts = sentences.filter((each) => each.doubtful || each.warnings.length).length;
  const left = unfilled.length ? ` Left untranslated, at lines: ${unfilled.join(", ")}.` : "";
  say(`${sentences.length} shown, ${doubts} to check.${left}`);
}

const translateFile = (file) => translate("translate_file", { file, review: 1 });

$("ask").addEventListener("submit", reporting(async (event) => {
  event.preventDefault();
  const [file] = $("file").files;
  await (file ? translateFile(file) : translate("review", { q: $("text").value }));
}));
$("text").addEventListener("input", () => ($("file").value = ""));
$("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("ask").requestSubmit();
});
$("file").addEventListener("change", () => $("file").files.length && $("ask").requestSubmit());
document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  $("file").files = event.dataTransfer.files;
  $("ask").requestSubmit();
});
$("copy").addEventListener("click", reporting(async () => {
  const lines = Object.groupBy($("sentences").children, (row) => row.dataset.line);
  const texts = Object.values(lines).map((rows) => rows.map((row) => row.querySelector("textarea").value).join(" "));
  await navigator.clipboard.writeText(texts.join("\n"));
  say("Copied.");
}));
$("corrections").addEventListener("click", reporting(async () => {
  const href = URL.createObjectURL(await (await post("corrections.tmx", {})).blob());
  Object.assign(document.createElement("a"), { href, download: "corrections.tmx" }).click();
}));

const settings = await (await fetch("frontend/settings")).json();
document.title = document.querySelector("h1").textContent = `${settings.language.source.name} to ${settings.language.target.name}`;
$("key-row").hidden = !settings.keyRequired;
$("file").accept = settings.supportedFilesFormat.join();
