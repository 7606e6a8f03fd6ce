// Points as people type them. They are stored as meant, or refused in words.

const byId = id => document.getElementById(id);

function readPoints(typed, maximum, least = 0) {
  const text = typed.replace(/^\s*(\d*)\s*½/, "$1.5").normalize("NFKC").replace("−", "-").trim();
  if (!text) return null;
  const found = text.match(/^([-+]?(?:\d+[.,]?\d*|[.,]\d+))(?: *(?:\/|of|out of) *(\d+(?:[.,]\d+)?))?$/i);
  if (!found) throw new Error(`“${typed}” is not a number of points, such as 3 or 3.5.`);
  const [points, outOf] = found.slice(1).map(part => part && Number(part.replace(",", ".")));
  if (outOf !== undefined && outOf !== maximum) throw new Error(`This question is out of ${maximum}, not ${outOf}.`);
  if (/[.,]\d{3}/.test(found[1])) throw new Error("Give at most two decimals.");
  if (points < least || points > maximum) throw new Error(`${points} is outside ${least} to ${maximum}.`);
  return points + 0;
}

// A number is stored when its box is left, since the 1 of 12 is not meant by itself.
const numbers = {
  stores: {points: givePoints, extra: extra => give({extra: extra ?? 0})},
  drafts: new Set(),
  refusal: "",

  commit() {
    numbers.refusal = "";
    for (const name of numbers.drafts) {
      try {
        const points = readPoints(byId(name).value, state.question.maximum);
        numbers.drafts.delete(name);
        numbers.stores[name](points);
      } catch (error) {
        numbers.refusal = `${error.message} It is not stored. Change it, or press Esc.`;
      }
    }
    draw();
    return !numbers.refusal;
  },

  discard() {
    numbers.drafts.clear();
    numbers.refusal = "";
    draw();
  },
};
