// Search, sort and download the table of every estimate. Labels are only ever set as text.
function setUpLookup(data) {
  const root = document.querySelector("#lookup");
  const search = root.querySelector("input");
  const dims = ["group", "category"].filter(name => name in data.labels);
  const pageSize = 15;
  const cells = data.kind.map((kind, i) => {
    const [count, mean, lower, upper] = data.kinds[kind];
    const labels = dims.map(dim => data.labels[dim][data.codes[dim][i]]);
    return {labels, name: labels.join(": "), count, mean, lower, upper};
  });
  const compareNames = new Intl.Collator(undefined, {numeric: true}).compare;
  let shown = pageSize;
  let order = cells.length > pageSize ? {key: "count", sign: -1} : null;

  function digits(p) {
    if (p > 0.999 && p < 1) return p.toFixed(Math.min(15, 2 - Math.floor(Math.log10(1 - p))));
    return p > 0 && p < 1e-4 ? p.toExponential(2) : String(Number(p.toPrecision(3)));
  }

  function matches() {
    const words = search.value.toLowerCase().split(/[\s:]+/).filter(Boolean);
    const found = cells.filter(cell => words.every(word => cell.name.toLowerCase().includes(word)));
    if (order) {
      const {key, sign} = order;
      found.sort((a, b) => sign * (key === "name" ? compareNames(a.name, b.name) : a[key] - b[key]));
    }
    // The label that was typed comes before those that merely contain it.
    const exactness = cell => cell.labels.filter(label =>
      label.toLowerCase().split(/\s+/).every(word => words.includes(word))).length;
    return words.length ? found.sort((a, b) => exactness(b) - exactness(a)) : found;
  }

  function show() {
    const found = matches();
    const body = root.querySelector(".every tbody");
    body.replaceChildren();
    for (const cell of found.slice(0, shown)) {
      const row = body.insertRow();
      const interval = `${digits(cell.lower)} to ${digits(cell.upper)}`;
      [cell.name, cell.count.toLocaleString("en"), digits(cell.mean), interval].forEach((text, i) => {
        Object.assign(row.insertCell(), {textContent: text, className: ["", "number", "number", "range"][i]});
      });
    }
    const total = found.length.toLocaleString("en");
    root.querySelector("output").textContent =
      found.length ? `${Math.min(shown, found.length)} of ${total}` : "Nothing matches.";
    root.querySelector(".more").hidden = found.length <= shown;
    for (const heading of root.querySelectorAll(".every th")) {
      const isSorted = order && order.key === heading.dataset.key;
      heading.setAttribute("aria-sort", !isSorted ? "none" : order.sign > 0 ? "ascending" : "descending");
    }
  }

  function download() {
    // A leading apostrophe keeps a spreadsheet from running a label as a formula.
    const isFormula = text => /^\s*[=+@-]/.test(text) && !/^[+-]\d*\.?\d+$/.test(text);
    const quoted = text => `"${isFormula(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
    const lines = cells.map(c => [...c.labels.map(quoted), c.count, c.mean, c.lower, c.upper].join());
    const text = ["\ufeff" + [...dims, "count", "mean", "lower", "upper"].join(), ...lines, ""].join("\n");
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([text], {type: "text/csv"}));
    link.download = "estimates.csv";
    link.click();
  }

  search.addEventListener("input", () => { shown = pageSize; show(); });
  root.querySelector(".more").addEventListener("click", () => { shown += 100; show(); });
  root.querySelector(".download").addEventListener("click", download);
  for (const heading of root.querySelectorAll(".every th")) {
    heading.querySelector("button").addEventListener("click", () => {
      const key = heading.dataset.key;
      order = {key, sign: order && order.key === key ? -order.sign : key === "name" ? 1 : -1};
      show();
    });
  }
  root.querySelector(".some").hidden = true;
  root.querySelector(".every").hidden = false;
  window.addEventListener("pageshow", show);
  show();
}
