// Searches and sorts the lists of groups. All lines of a list are JSON, and only those in view become
// rows. Their text is only ever set as textContent, so that no key can turn into markup.
"use strict";

// A printed list has at least so many of its lines.
const printedLines = 1000;

// fold makes a search blind to case, accents and the commas between keys.
function fold(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s,]+/g, " ").trim();
}

// once puts off work until it is first needed, so that a page of many groups opens quickly.
function once(compute) {
  let result;
  return () => (result ??= compute());
}

function enliven(box) {
  const search = box.querySelector("input");
  const view = box.querySelector(".view");
  const limit = box.querySelector(".limit");
  const status = box.querySelector("[role=status]");
  const headers = [...box.querySelectorAll("th")];
  const body = box.querySelector("tbody");
  const pattern = body.rows[0].cloneNode(true);

  const index = once(() => JSON.parse(box.querySelector("script").textContent));
  const names = once(() => index().lines.map((cells) => fold(cells.slice(0, index().ranks.length).join(" "))));
  // The lines' numbers in the order that the reader has chosen, or null for the order that they came in.
  let order = null;
  // A name that was typed in full comes first, or "1" would be lost among "10", "11" and "21".
  let wholeNamesFirst = false;

  function valuesOf(column) {
    const { lines, ranks } = index();
    if (column < ranks.length) {
      return ranks[column];
    }
    if (headers[column].matches(".label")) {
      const texts = [...new Set(lines.map((cells) => cells[column]))].sort();
      return lines.map((cells) => texts.indexOf(cells[column]));
    }
    return lines.map((cells) => parseFloat(cells[column].replace(/[±,]/g, "")));
  }

  function sortBy(column) {
    const header = headers[column];
    const before = header.getAttribute("aria-sort");
    const ascends = before ? before === "descending" : header.matches(".label");
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", ascends ? "ascending" : "descending");
    // A cell without a number comes last in both directions.
    const sign = ascends ? 1 : -1;
    const values = valuesOf(column).map((value) => (Number.isNaN(value) ? Number.MAX_VALUE : sign * value));
    // Ties keep the order before, so that sorting by one key and then another orders by both.
    order = (order ?? [...values.keys()]).sort((a, b) => values[a] - values[b]);
    wholeNamesFirst = false;
    show();
  }

  function matchingLines() {
    const { lines } = index();
    let found = order ?? [...lines.keys()];
    const column = view.selectedOptions[0].dataset.column;
    if (column !== undefined) {
      const text = view.value;
      found = found.filter((line) => lines[line][column] === text);
    }
    const query = fold(search.value);
    if (query === "") {
      return found;
    }
    const folded = names();
    const words = query.split(" ");
    found = found.filter((line) => words.every((word) => folded[line].includes(word)));
    if (!wholeNamesFirst) {
      return found;
    }
    return found.filter((line) => folded[line] === query).concat(found.filter((line) => folded[line] !== query));
  }

  function show(atLeast = 0) {
    const { lines } = index();
    const found = matchingLines();
    const rows = found.slice(0, Math.max(limit.value, atLeast)).map((line) => {
      const row = pattern.cloneNode(true);
      lines[line].forEach((text, column) => (row.cells[column].textContent = text));
      return row;
    });
    body.replaceChildren(...rows);

    const count = (n) => n.toLocaleString("en-US");
    const conditions = [view.selectedIndex > 0 ? view.value : "", search.value.trim()].filter((text) => text !== "");
    const matching = conditions.length > 0 ? ` that match “${conditions.join("” and “")}”, of ${count(lines.length)} in all` : "";
    status.textContent = `Showing ${count(rows.length)} of ${count(found.length)} ${found.length === 1 ? "line" : "lines"}${matching}.`;
  }

  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    button.addEventListener("click", () => sortBy(column));
    header.append(button);
  });
  search.addEventListener("input", () => {
    wholeNamesFirst = true;
    show();
  });
  view.addEventListener("change", () => show());
  limit.addEventListener("change", () => show());
  addEventListener("beforeprint", () => show(printedLines));
  addEventListener("afterprint", () => show());
  box.querySelector(".tools").hidden = false;
}

document.querySelectorAll(".tools").forEach((tools) => enliven(tools.parentElement));
