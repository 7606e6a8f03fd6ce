// What opens over the page: a list to choose from, the whole notebook, and a rubric item's editor.

const MOST_CHOICES = 200;
const plain = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const matches = (text, query) => plain(query).split(/\s+/).every(word => plain(text).includes(word));

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// `find` turns what is typed into a list of [text, what to do].
function pick(label, find) {
  const [dialog, search, list] = ["picker", "search", "choices"].map(byId);
  let choices, at;
  const choose = number => {
    dialog.close();
    choices[number][1]();
  };
  const select = number => {
    at = Math.max(0, Math.min(number, choices.length - 1));
    [...list.children].forEach((row, n) => (row.ariaSelected = n === at));
    search.setAttribute("aria-activedescendant", `choice-${at}`);
    list.children[at]?.scrollIntoView({block: "nearest"});
  };
  search.oninput = () => {
    choices = find(search.value.trim()).slice(0, MOST_CHOICES);
    const rows = choices.map(([text], n) => element("li", {id: `choice-${n}`, role: "option", onclick: () => choose(n)}, text));
    list.replaceChildren(...(rows.length ? rows : [element("li", {id: "choice-0", role: "option"}, "Nothing fits.")]));
    select(0);
  };
  search.onkeydown = event => {
    const move = {ArrowDown: 1, ArrowUp: -1}[event.key];
    if (move) select(at + move);
    else if (event.key === "Enter" && choices.length && !event.isComposing) choose(at);
    else return;
    event.preventDefault();
  };
  Object.assign(search, {value: "", placeholder: label, ariaLabel: label}).oninput();
  dialog.showModal();
}

function summaryOf(entry, question) {
  const points = pointsOf(entry, question), need = needOf(entry, question), {marker} = markOf(entry, question);
  const scored = points === null || need === "conflict" ? "" : `${points} of ${question.maximum}`;
  return [scored, need, answerOf(entry, question).finding, marker && `marked by ${marker}`].filter(Boolean).join(", ");
}

function findAnswer() {
  const {question} = state, hasNames = state.entries.some(entry => entry.names);
  pick(`Find by ${hasNames ? "name, id, " : ""}verdict or marker`, query => state.entries.flatMap((entry, at) => {
    const summary = `Answer ${at + 1}: ${summaryOf(entry, question)}`, fits = matches(summary, query);
    const isNamed = query && entry.names && matches(entry.names, query);
    const name = entry.names && (state.showsNames || (isNamed && !fits)) ? `${entry.names}. ` : "";
    return fits || isNamed ? [[name + summary, () => go(entry, question), !isNamed]] : [];
  }).sort((a, b) => a[2] - b[2]));
}

function chooseQuestion() {
  const entry = state.entries.find(one => one.id === state.entry.id) ?? state.entries[0];
  const rows = (entry ? state.questions : []).map(question => {
    const left = leftIn(question).length;
    const text = `${question.title}${left ? ` (${left} left)` : ""}. This student: ${summaryOf(entry, question)}`;
    return [text, () => go(entry, question), question];
  });
  const fits = ({title, name}, query) => (/^\d+$/.test(query) ? title.match(/\d+/)?.[0] === query : matches(`${title} ${name}`, query));
  pick("Choose a question, by its number or its words", query => rows.filter(row => fits(row[2], query)));
}

function reuseComment() {
  const uses = new Map();
  for (const question of state.questions) {
    for (const line of allMarks(question).flatMap(mark => mark.comment.split(/\n\s*\n/))) {
      const before = uses.get(line.trim()) ?? [0, 0];
      if (line.trim()) uses.set(line.trim(), [before[0] + (question === state.question), before[1] + 1]);
    }
  }
  const used = [...uses].sort(([, a], [, b]) => b[0] - a[0] || b[1] - a[1]).map(([text]) => text);
  const add = text => give({comment: `${markOf(state.entry, state.question).comment.trim()}\n\n${text}`.trim()});
  pick("Add a comment that was used before", query => used.filter(text => matches(text, query)).map(text => [text, () => add(text)]));
}

async function showNotebook() {
  const {entry, question} = state, work = await link.work(entry), [first] = work.parts[question.name].answer;
  byId("cells").replaceChildren(...work.notebook.map(name => element("div", {innerHTML: work.blocks[name]})));
  byId("notebook").showModal();
  byId("cells").children[Math.max(0, work.notebook.indexOf(first))]?.scrollIntoView({block: "center"});
}

function editItem(item) {
  const {question} = state, [text, points, refusal] = ["item-text", "item-points", "item-refusal"].map(byId);
  const uses = item ? allMarks(question).filter(mark => mark.ticked.includes(item.line.id)).length : 0;
  const line = item?.line ?? {question: question.name, id: randomName()};
  let isBusy = false;
  const save = async isListed => {
    if (isBusy) return;
    try {
      isBusy = true;
      const typed = readPoints(points.value, question.maximum, -question.maximum);
      if (typed === null) throw new Error("Give the item's points.");
      const worth = item && typed === rounded(item.worth) ? item.worth : typed;
      const changes = {text: text.value.trim(), points: worth, maximum: question.maximum, is_listed: isListed};
      await link.change({...line, ...changes, marker: setup.marker}, item?.line ?? null);
      byId("editor").close();
    } catch (error) {
      refusal.textContent = error.message;
    }
    isBusy = false;
  };
  [text.value, points.value, refusal.textContent] = [line.text ?? "", item ? rounded(item.worth) : "", ""];
  byId("item-use").textContent = uses ? `Its points will change in the ${counted(uses, "mark")} that it is part of.` : "";
  Object.assign(byId("item-remove"), {hidden: !item || uses > 0, onclick: () => save(false)});
  byId("item-save").onclick = () => save(true);
  points.onkeydown = event => {
    if (event.key === "Enter") save(true);
  };
  byId("editor").showModal();
}
