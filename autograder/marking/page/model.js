// The class and its marks as this page knows them, with its own unsent ones.

const BLANK = {points: null, extra: 0, comment: "", request: "", ticked: [], adjustment: 0, seen: {}, marker: ""};
const state = {questions: [], entries: [], entry: null, question: null, showsNames: false};

const rounded = points => Math.round(points * 100 + 1e-7) / 100 + 0;
const sum = values => values.reduce((total, value) => total + value, 0);

function absorb(news) {
  const changed = new Map(news.entries.map(entry => [entry.id, entry]));
  state.entries = news.questions ? news.entries : state.entries.map(entry => changed.get(entry.id) ?? entry);
  state.questions = news.questions ?? state.questions;
  // What is on the screen stays there even if it has gone, so that no key marks another's answer.
  const question = state.questions.find(one => one.name === state.question?.name);
  if (question && state.entry?.answers[question.name]) {
    state.question = question;
    state.entry = changed.get(state.entry.id) ?? state.entry;
  }
}

const answerOf = (entry, question) => entry.answers[question.name];
const hasSeen = (mark, other) => Object.entries(other.seen).every(([name, step]) => (mark.seen[name] ?? 0) >= step);

// More than one is a conflict.
function marksOf(entry, question) {
  const answer = answerOf(entry, question);
  const unsent = outbox.of(entry.id, question.name).filter(mark => mark.answer === answer.digest);
  const all = [...answer.marks, ...unsent.map(mark => inTodaysPoints(mark, question))];
  return all.filter((mark, at) => !all.some((other, n) => n !== at && hasSeen(other, mark) && (n < at || !hasSeen(mark, other))));
}

function inTodaysPoints(mark, question) {
  const scale = mark.maximum ? question.maximum / mark.maximum : 1;
  const scaled = {...mark, extra: rounded(mark.extra * scale), adjustment: mark.adjustment * scale};
  return withPoints({...scaled, points: mark.points && rounded(mark.points * scale)}, question);
}

// In a conflict, the one that this tab or this marker has worked on.
function markOf(entry, question) {
  const step = mark => (mark.seen[sitting] ?? 0) + (mark.marker === setup.marker) / 2;
  return marksOf(entry, question).sort((a, b) => step(a) - step(b)).at(-1) ?? BLANK;
}

const worthOf = (ticked, question) => sum(question.items.filter(item => ticked.includes(item.line.id)).map(item => item.worth));

function withPoints(mark, question) {
  if (!mark.ticked.length) return {...mark, adjustment: 0};
  const points = worthOf(mark.ticked, question) + mark.adjustment;
  return {...mark, points: rounded(Math.min(Math.max(0, points), question.maximum))};
}

const pointsOf = (entry, question) => markOf(entry, question).points ?? answerOf(entry, question).automatic;

// Why an answer needs a marker, if it does.
function needOf(entry, question) {
  const marks = marksOf(entry, question);
  if (marks.length > 1) return "conflict";
  if (marks[0]?.request) return "open request";
  const points = marks[0]?.points ?? answerOf(entry, question).automatic;
  return points === null || points < 0 || points > question.maximum ? "to mark" : "";
}

const leftIn = question => state.entries.filter(entry => needOf(entry, question));
const allMarks = question => state.entries.flatMap(entry => marksOf(entry, question));

// Those that need a marker, from the one after this on, and round to the one before it.
function upcoming() {
  const at = state.entries.findIndex(entry => entry.id === state.entry.id);
  const others = [...state.entries.slice(at + 1), ...state.entries.slice(0, Math.max(0, at))];
  return others.filter(entry => needOf(entry, state.question));
}

// An item that has left the scheme is shown only where it is still ticked.
const listedItems = () => state.question.items.filter(item => item.line.is_listed);

function give(changes) {
  const {entry, question} = state;
  const about = {student: "", question: question.name, hand_in: entry.id, answer: answerOf(entry, question).digest};
  const mark = {...markOf(entry, question), ...changes, ...about, maximum: question.maximum, marker: setup.marker};
  outbox.put(withPoints(mark, question));
  link.send();
  draw();
}

function givePoints(points) {
  const {ticked} = markOf(state.entry, state.question);
  if (points === null) give({points, ticked: []});
  else give({points, adjustment: points - worthOf(ticked, state.question)});
}

// The same ticks give the same points in any order, and unticking undoes a tick.
function toggle(item) {
  const {question} = state, mark = markOf(state.entry, question), {id} = item.line;
  const ticked = mark.ticked.includes(id) ? mark.ticked.filter(other => other !== id) : [...mark.ticked, id];
  // Where points are earned item by item, typed ones give way to the first.
  const start = item.worth > 0 && !question.start ? 0 : mark.points ?? question.start;
  const adjustment = mark.ticked.length ? mark.adjustment : start;
  give({ticked, adjustment, points: adjustment > 0 ? rounded(Math.min(adjustment, question.maximum)) : null});
}

function giveFull() {
  const {question} = state, earning = listedItems().filter(item => item.worth > 0).map(item => item.line.id);
  const addsUp = !question.start && rounded(worthOf(earning, question)) === question.maximum;
  give({ticked: addsUp ? earning : [], adjustment: 0, points: question.maximum});
}

function keep(mark) {
  const seen = {}, rivals = marksOf(state.entry, state.question);
  for (const [name, step] of rivals.flatMap(one => Object.entries(one.seen))) {
    seen[name] = Math.max(step, seen[name] ?? 0);
  }
  give({...mark, seen, request: [...new Set(rivals.map(one => one.request))].filter(Boolean).join("\n\n")});
}
