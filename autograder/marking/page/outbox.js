// Marks that are not yet known to be in the course. Each is in the browser's storage from the
// moment that it is given, so that it outlives this tab and the server.

const setup = JSON.parse(document.getElementById("setup").textContent);
const randomName = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
const sitting = randomName();
const home = `autograder/${setup.course}/${setup.packet ? `packet/${setup.marker}` : "server"}/`;

// A browser may refuse storage altogether, or run out of it.
const storage = {
  works: true,
  attempt(action) {
    try {
      return action(localStorage);
    } catch {
      storage.works = false;
      return null;
    }
  },
  get: name => storage.attempt(store => store.getItem(home + name)),
  set: (name, text) => storage.attempt(store => store.setItem(home + name, text)),
};

const outbox = {
  byAnswer: new Map(), // each holds one mark for each sitting
  steps: 0,

  nameOf: mark => `mark/${mark.hand_in}/${mark.question}/${mark.sitting}`,
  all: () => [...outbox.byAnswer.values()].flatMap(marks => [...marks.values()]),
  of: (handIn, question) => [...(outbox.byAnswer.get(`${handIn}/${question}`)?.values() ?? [])],

  hold(mark) {
    const answer = `${mark.hand_in}/${mark.question}`;
    outbox.byAnswer.set(answer, (outbox.byAnswer.get(answer) ?? new Map()).set(mark.sitting, mark));
  },

  put(mark) {
    mark = {...mark, sitting, seen: {...mark.seen, [sitting]: ++outbox.steps}};
    outbox.hold(mark);
    storage.set(outbox.nameOf(mark), JSON.stringify(mark));
  },

  // Unless this tab or another has changed it since it was sent.
  drop(mark) {
    const marks = outbox.byAnswer.get(`${mark.hand_in}/${mark.question}`);
    if (marks.get(mark.sitting) === mark) marks.delete(mark.sitting);
    const name = outbox.nameOf(mark);
    if (storage.get(name) === JSON.stringify(mark)) storage.attempt(store => store.removeItem(home + name));
  },

  read(key, text) {
    if (key?.startsWith(`${home}mark/`) && text) outbox.hold(JSON.parse(text));
  },
};

storage.attempt(store => Object.entries(store).forEach(([key, text]) => outbox.read(key, text)));
