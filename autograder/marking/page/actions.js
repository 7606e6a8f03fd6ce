// Moving about, and what each key and button does.

const addressOf = () => `#${new URLSearchParams({question: state.question.name, answer: state.entry.id})}`;

function go(entry, question, how = "pushState") {
  if (state.entry && !numbers.commit()) return false;
  Object.assign(state, {entry, question});
  drawn.notice = "";
  byId("regrade").open = false;
  link.send(0);
  draw();
  byId("answer").focus();
  history[how](null, "", addressOf());
  return true;
}

// Go where the address says, or else to the first answer that needs a marker.
function open() {
  if (!state.entries.length) return setText("notice", "There is nothing to mark until grading has finished.");
  const wanted = new URLSearchParams(location.hash.slice(1));
  const named = state.entries.find(entry => entry.id === wanted.get("answer"));
  const question = state.questions.find(one => one.name === wanted.get("question"))
    ?? state.questions.find(one => (named ? needOf(named, one) : leftIn(one).length))
    ?? state.questions.find(one => one.is_written) ?? state.questions[0];
  if (!go(named ?? leftIn(question)[0] ?? state.entries[0], question, "replaceState")) {
    history.pushState(null, "", addressOf());
  }
}

function next() {
  const [entry] = upcoming(), at = state.questions.indexOf(state.question);
  if (entry) return go(entry, state.question);
  const other = [...state.questions.slice(at + 1), ...state.questions.slice(0, Math.max(0, at))].find(one => leftIn(one).length);
  // It takes a second press, so that a marker in full flow does not mark by the wrong rubric.
  const isLast = needOf(state.entry, state.question);
  const done = isLast ? "This is the last answer to this question that needs you." : "This question is done.";
  const notice = other ? `${done} Press n again for ${other.title}.` : isLast ? done : "Everything here is marked.";
  if (other && drawn.notice === notice) return go(leftIn(other)[0], other);
  drawn.notice = notice;
  link.send(0);
  draw();
}

function step(by) {
  const at = state.entries.findIndex(entry => entry.id === state.entry.id);
  if (state.entries.length) go(state.entries.at((at + by) % state.entries.length), state.question);
}

function nudge(by) {
  const points = (pointsOf(state.entry, state.question) ?? 0) + by;
  givePoints(rounded(Math.min(Math.max(0, points), state.question.maximum)));
}

function enter(id) {
  byId(id).focus();
  if (id in numbers.stores) byId(id).select();
}

const MARKING = {
  ...Object.fromEntries([..."123456789"].map((key, at) => [key, () => listedItems()[at] && toggle(listedItems()[at])])),
  "a": giveFull,
  "0": () => give({ticked: [], points: 0}),
  "x": () => givePoints(null),
  "+": () => nudge(1),
  "=": () => nudge(1),
  "-": () => nudge(-1),
  "c": () => enter("comment"),
  "r": () => ((byId("regrade").open = true), enter("request")),
  "u": reuseComment,
  "i": () => byId("add").hidden || editItem(null),
  "k": () => byId("rivals").querySelector("button")?.focus(),
};
const LOOKING = {
  "p": () => enter("points"),
  "e": () => enter("results"),
  "m": () => ((byId("model").parentElement.open ^= true), byId("model").scrollIntoView({block: "nearest"})),
  "s": () => ((state.showsNames = !state.showsNames), draw()),
  "w": () => showNotebook().catch(error => setText("notice", error.message)),
  "d": () => link.canDownload() && (link.download(), draw()),
  "?": () => byId("help").showModal(),
};
const MOVING = {
  "n": next,
  "ArrowLeft": () => step(-1),
  "ArrowRight": () => step(1),
  "q": chooseQuestion,
  "/": findAnswer,
};

function act(key) {
  if (!state.entry) return;
  if (key in LOOKING) LOOKING[key]();
  else if (!numbers.commit()) enter([...numbers.drafts][0]);
  else if (key in MOVING) MOVING[key]();
  else if (!byId("mark").disabled) MARKING[key]();
}

addEventListener("keydown", event => {
  const {target} = event, hasCommand = event.ctrlKey || event.metaKey;
  if (event.defaultPrevented || event.isComposing || target.closest("dialog") || document.querySelector("dialog[open]")) return;
  let key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key === "Escape") {
    // Esc keeps a number that can be stored, as it keeps a comment.
    if (!numbers.commit()) numbers.discard();
    return byId("answer").focus();
  }
  if (key === "Enter" && target.id in numbers.stores && !hasCommand) return numbers.commit() && byId("answer").focus();
  if (key === "Enter" && (hasCommand || !target.matches("button, summary, textarea"))) key = "n";
  else if (hasCommand || event.altKey || target.matches("textarea, input:not([type=checkbox])")) return;
  if (!(key in MARKING || key in LOOKING || key in MOVING)) return;
  event.preventDefault();
  if (!(event.repeat && key in MARKING)) act(key);
});

addEventListener("click", event => {
  const button = event.target.closest("button");
  if (button?.hasAttribute("data-close")) button.closest("dialog").close();
  if (!button?.dataset.key) return;
  // Otherwise Enter would press it again.
  if (event.detail) byId("answer").focus();
  act(button.dataset.key);
});

for (const name in numbers.stores) {
  byId(name).oninput = () => (numbers.drafts.add(name), (numbers.refusal = ""), draw());
  byId(name).onblur = numbers.commit;
}
for (const name of ["comment", "request"]) byId(name).oninput = () => give({[name]: byId(name).value.toWellFormed()});
byId("close-request").onclick = () => (give({request: ""}), (byId("regrade").open = false), byId("answer").focus());
byId("editor").onclose = () => byId("answer").focus();

addEventListener("popstate", open);
addEventListener("storage", event => (outbox.read(event.key, event.newValue), draw()));
addEventListener("beforeunload", event => {
  if (!numbers.commit() || link.isAtRisk()) event.preventDefault();
});

link.start().then(draw);
