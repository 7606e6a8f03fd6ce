// Where the class comes from and the marks go: a server, or the packet that this file holds.

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const KEPT_WORKS = 40, POLL_MS = 3000, QUIET_MS = 700;

function downloadMarks() {
  const file = {course: setup.course, assignment: setup.assignment, marks: outbox.all()};
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(new Blob([JSON.stringify(file)], {type: "application/json"}));
  anchor.download = `${setup.assignment}-marks-${setup.marker}.json`;
  anchor.click();
}

function packetLink(packet) {
  const signature = () => outbox.all().reduce((sum, mark) => sum + mark.seen[mark.sitting], 0).toString();
  let filed = storage.get("filed") ?? "0";
  return {
    start: async () => absorb(packet),
    send() {},
    work: async entry => ({...packet.work[entry.id], blocks: packet.blocks}),
    isAtRisk: () => signature() !== filed,
    canDownload: () => true,
    download() {
      downloadMarks();
      storage.set("filed", (filed = signature()));
    },
    status() {
      if (signature() === filed) return ["full", filed === "0" ? "Nothing new to save" : "Saved to a file. Send it to the instructor"];
      return storage.works
        ? ["part", "Kept in this browser, and not yet in a file"]
        : ["none", "Not saved: this browser keeps nothing. Save to a file before you leave"];
    },
  };
}

function serverLink() {
  const works = new Map();
  let token = new URLSearchParams(location.search).get("token");
  let version = "", trouble = "", refusals = new Map(), timer, turn = Promise.resolve();
  storage.set("token", token);

  async function call(path, body, options) {
    // A tab that was left open takes up the link of the server's next run.
    if (token !== (token = storage.get("token") ?? token)) history.replaceState(null, "", `?token=${token}${location.hash}`);
    const request = body && {method: "POST", body: JSON.stringify(body), ...options};
    const response = await fetch(`${path}?token=${token}`, request).catch(() => {
      throw new Error("The server does not answer. Run `autograder mark` again, and open its link.");
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  async function exchange() {
    const marks = outbox.all();
    try {
      const news = await call("/marks", {since: version, marks});
      refusals = new Map(Object.entries(news.refused).map(([at, why]) => [marks[at], why]));
      marks.filter(mark => !refusals.has(mark)).forEach(outbox.drop);
      [version, trouble] = [news.version, ""];
      absorb(news);
    } catch (error) {
      trouble = error.message;
    }
    draw();
    link.send(POLL_MS, false);
  }

  const sync = () => (turn = turn.then(exchange));
  addEventListener("pagehide", () => {
    numbers.commit();
    if (outbox.all().length) call("/marks", {since: version, marks: outbox.all()}, {keepalive: true}).catch(() => {});
  });

  return {
    start: sync,
    send(delay = QUIET_MS, replaces = true) {
      if (timer && !replaces) return;
      clearTimeout(timer);
      timer = setTimeout(() => ((timer = null), sync()), delay);
    },
    work(entry) {
      const name = `${entry.id}/${entry.version}`;
      const found = works.get(name) ?? call(`/work/${entry.id}`);
      found.catch(() => works.delete(name));
      works.delete(name);
      works.set(name, found);
      if (works.size > KEPT_WORKS) works.delete(works.keys().next().value);
      return found;
    },
    async change(line, was) {
      await sync();
      const {refused} = await call("/item", {line, was});
      await sync();
      if (refused) throw new Error(refused);
    },
    isAtRisk: () => outbox.all().length > 0 && Boolean(trouble || !storage.works),
    canDownload: () => outbox.all().length > 0 && Boolean(trouble || refusals.size),
    download() {
      downloadMarks();
      [...refusals.keys()].forEach(outbox.drop);
    },
    status() {
      const waiting = outbox.all().length, where = storage.works ? "in this browser" : "only while this tab is open";
      if (trouble && waiting) return ["none", `Not saved yet: ${counted(waiting, "mark")} kept ${where}. ${trouble}`];
      if (trouble) return ["part", `Saved. ${trouble}`];
      if (waiting && refusals.size) return ["none", `Not saved: a mark is refused. ${[...refusals.values()][0]}`];
      return waiting ? ["part", "Saving…"] : ["full", "Saved"];
    },
  };
}

const link = setup.packet ? packetLink(setup.packet) : serverLink();
