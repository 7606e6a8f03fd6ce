// Draw the state. Only the server's own cleaned blocks are set as HTML.

const PREFETCHED = 3;
const drawn = {work: "", items: "", rivals: "", question: null, notice: ""};

function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function setValue(id, value) {
  if (!numbers.drafts.has(id) && byId(id).value !== String(value)) byId(id).value = value;
}

function draw() {
  const typing = numbers.refusal ? ["none", "Not saved: see the points"] : ["part", "Enter saves the points"];
  const [tone, words] = numbers.drafts.size ? typing : link.status();
  byId("status").className = tone;
  setText("status", words);
  byId("download").hidden = !link.canDownload();
  if (!state.entry) return open();
  const {entry, question} = state, at = state.entries.findIndex(one => one.id === entry.id);
  const gone = "This hand-in has been replaced, or is being graded again. A mark on it counts if the answer stays the same.";
  setText("notice", at < 0 ? gone : drawn.notice);
  setText("progress", `${leftIn(question).length} of ${state.entries.length} left`);
  setText("who", state.showsNames && entry.names ? entry.names : at < 0 ? "Answer" : `Answer ${at + 1}`);
  byId("names").ariaPressed = state.showsNames;
  byId("names").hidden = !entry.names;
  drawQuestion(question);
  drawMark(entry, question);
  drawWork(entry, question);
}

function drawQuestion(question) {
  if (drawn.question === (drawn.question = question)) return;
  document.querySelector("main").className = question.is_written ? "" : "coded";
  setText("title", question.title);
  setText("maximum", `of ${question.maximum}`);
  setText("results-title", question.is_written ? "The student's results, nearest first" : "The judge's verdict");
  for (const part of ["prompt", "notes", "model"]) byId(part).innerHTML = question[part];
  byId("add").hidden = !(link.change && question.is_written);
}

async function drawWork(entry, question) {
  const wanted = `${entry.id}/${entry.version}/${question.name}`, [answer, results] = ["answer", "results"].map(byId);
  if (drawn.work === (drawn.work = wanted)) return;
  answer.dataset.shows = "";
  answer.replaceChildren("Loading…");
  results.replaceChildren();
  try {
    const work = await link.work(entry), part = work.parts[question.name];
    if (drawn.work !== wanted) return;
    answer.innerHTML = part.answer.map(name => work.blocks[name]).join("") || "No code of this name was found. Look through the notebook.";
    results.innerHTML = part.results.map(name => work.blocks[name]).join("") || "The code above this answer shows nothing.";
    answer.scrollTop = results.scrollTop = 0;
    answer.dataset.shows = entry.id;
    byId("mark").disabled = false;
    upcoming().slice(0, PREFETCHED).forEach(link.work);
  } catch (error) {
    if (drawn.work !== wanted) return;
    answer.replaceChildren(`This answer cannot be shown. ${error.message}`);
    byId("mark").disabled = true;
    drawn.work = "";
  }
}

function drawMark(entry, question) {
  const mark = markOf(entry, question), answer = answerOf(entry, question);
  drawItems(question, mark);
  drawRivals(marksOf(entry, question), question);
  setValue("points", mark.points ?? "");
  setValue("extra", mark.extra || "");
  setValue("comment", mark.comment);
  setValue("request", mark.request);
  byId("points").placeholder = answer.automatic ?? "";
  byId("regrade").open ||= Boolean(mark.request);
  for (const name in numbers.stores) byId(name).ariaInvalid = Boolean(numbers.refusal) && numbers.drafts.has(name);
  setText("refusal", numbers.refusal);
  const automatic = question.is_written ? "No answer was found, so this is 0 unless you mark it." : `The judge's ${answer.automatic} counts unless you give points.`;
  setText("remark", [
    mark.points === null ? (answer.automatic === null ? "Not marked yet." : automatic) : mark.marker && `Marked by ${mark.marker}.`,
    mark.ticked.length ? arithmetic(mark, question) : question.start && "Ticks count down from full marks.",
    answer.note,
  ].filter(Boolean).join(" "));
}

function arithmetic(mark, question) {
  const signed = points => `${points > 0 ? "+" : ""}${rounded(points)}`;
  const items = worthOf(mark.ticked, question), own = rounded(mark.adjustment - question.start);
  const isHeld = rounded(items + mark.adjustment) !== mark.points;
  const parts = [question.start && `Start ${question.start}`, `items ${signed(items)}`, own && `by hand ${signed(own)}`, isHeld && `held at ${mark.points}`];
  return question.start || own || isHeld ? `(${parts.filter(Boolean).join(", ")})` : "";
}

function drawItems(question, mark) {
  const listed = listedItems();
  const items = [...listed, ...question.items.filter(item => !item.line.is_listed && mark.ticked.includes(item.line.id))];
  // The rows are kept where they can be, so that the keyboard's focus is.
  if (drawn.items !== (drawn.items = JSON.stringify(items))) {
    byId("items").replaceChildren(...items.map((item, at) => itemRow(item, at < Math.min(9, listed.length) ? at + 1 : "")));
  }
  byId("items").querySelectorAll("input").forEach((box, at) => (box.checked = mark.ticked.includes(items[at].line.id)));
}

function itemRow(item, key) {
  const label = element("label", {},
    element("input", {type: "checkbox", onchange: () => (numbers.commit() ? toggle(item) : draw())}),
    key && element("kbd", {}, key),
    element("strong", {}, `${item.worth < 0 ? "" : "+"}${rounded(item.worth)}`),
    element("div", {className: "text", innerHTML: item.html}),
    item.line.is_listed ? "" : "(no longer in the scheme)",
  );
  const edit = element("button", {ariaLabel: `Edit item ${key}`, title: "Edit", onclick: () => editItem(item)}, "✎");
  return element("div", {className: "item"}, label, link.change ? edit : "");
}

function drawRivals(marks, question) {
  byId("conflict").hidden = marks.length < 2;
  if (drawn.rivals === (drawn.rivals = JSON.stringify(marks))) return;
  byId("rivals").replaceChildren(...marks.slice(0, marks.length < 2 ? 0 : undefined).map(mark => {
    const numbered = listedItems().flatMap((item, at) => (mark.ticked.includes(item.line.id) ? [at + 1] : []));
    const says = [
      mark.points === null ? "no points given" : `${mark.points} of ${question.maximum}`,
      mark.extra && `${mark.extra} extra`, numbered.length && `ticked ${numbered.map(n => `#${n}`).join(" ")}`,
      mark.comment && `“${mark.comment}”`, mark.request && `request “${mark.request}”`,
    ];
    const button = element("button", {onclick: () => (keep(mark), byId("answer").focus())}, "Keep this one");
    return element("p", {className: "rival"}, element("strong", {}, `${mark.marker || "Someone"}: `), says.filter(Boolean).join(", "), button);
  }));
}
