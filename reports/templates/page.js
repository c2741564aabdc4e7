"use strict";
const filters = document.getElementById("filters");
const list = document.getElementById("list");
const findings = [...document.querySelectorAll(".finding")].map((row) => ({ row, data: { ...row.dataset } }));

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const values = (finding, facet) => finding.data[facet]?.split("\n") ?? [];
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Findings come in the order of importance, and every sort keeps it among equals.
const byNumber = (key) => (one, other) => key(one.data) - key(other.data);
const byText = (facet) => (one, other) => {
  const [a, b] = [one.data[facet] ?? "\uffff", other.data[facet] ?? "\uffff"];
  return (a > b) - (a < b);
};
const ORDERS = {
  importance: () => 0,
  priority: byNumber((data) => ["high", "normal", "low"].indexOf(data.priority)),
  hits: byNumber((data) => -data.hits),
  size: byNumber((data) => data.size),
  time: byNumber((data) => data.time),
  kind: byText("kind"),
  pass: byText("pass"),
  pattern: byText("pattern"),
};

// Adds a page of entries, and a button for the next. An entry is a function that gives its elements.
function fill(parent, entries, start = 0) {
  const end = start + Number(list.dataset.pageSize);
  parent.append(...entries.slice(start, end).flatMap((entry) => entry()));
  if (entries.length > end) {
    const textContent = `Show more (${(entries.length - end).toLocaleString("en")} left)`;
    const more = parent.appendChild(make("button", { type: "button", className: "more", textContent }));
    more.addEventListener("click", () => {
      more.remove();
      fill(parent, entries, end);
    });
  }
}

const alone = (finding) => () => finding.row;

function folded(className, name, count, members) {
  const group = make("details", { className });
  const heading = group.appendChild(make("summary"));
  heading.append(make("strong", { textContent: name.replaceAll("(anonymous namespace)::", "") }), make("span", { className: "count", textContent: count }));
  group.addEventListener("toggle", () => {
    group.replaceChildren(heading);
    if (group.open) fill(group, members.map(alone));
  });
  return group;
}

function grouped(shown, keys) {
  const groups = new Map();
  for (const finding of shown) {
    for (const key of keys(finding)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(finding);
    }
  }
  return [...groups];
}

function entries(shown, facet) {
  if (!facet) return shown.map(alone);
  if (facet === "group") {
    // The first finding of a mistake stands for the others.
    const mistake = (finding) => [finding.data.group ? `${finding.data.status} ${finding.data.group}` : finding];
    return grouped(shown, mistake).map(([, [first, ...rest]]) => () => {
      const count = `${rest.length} more with what seems to be the same mistake`;
      return rest.length ? [first.row, folded("group kin", first.data.group, count, rest)] : first.row;
    });
  }
  const keys = (finding) => (facet in finding.data ? values(finding, facet) : ["none"]);
  return grouped(shown, keys).map(([key, members]) => () => folded("group", key, counted(members.length, "finding"), members));
}

function show() {
  const { text, sort, by, ...choices } = Object.fromEntries(new FormData(filters));
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = Object.entries(choices).filter(([, value]) => value);
  const matches = (finding) => {
    finding.text ??= [finding.row.id, finding.row.firstElementChild.textContent, ...Object.values(finding.data)].join("\n").toLowerCase();
    return words.every((word) => finding.text.includes(word));
  };
  const shown = findings
    .filter((finding) => chosen.every(([facet, value]) => values(finding, facet).includes(value)))
    .filter((finding) => !words.length || matches(finding))
    .sort(ORDERS[sort]);
  list.replaceChildren();
  fill(list, entries(shown, by));
  document.getElementById("shown").value = `${shown.length} of ${findings.length}`;
}

// The story was escaped like the rest of the page, and only its parsing was put off.
function unfold(row) {
  const story = row.querySelector(":scope > noscript");
  if (story) story.outerHTML = story.textContent;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // CI servers often serve pages over plain HTTP, where there is no clipboard API.
    const area = document.body.appendChild(make("textarea", { value: text }));
    area.style.position = "fixed";
    area.select();
    const copied = document.execCommand("copy");
    area.remove();
    return copied;
  }
}

async function copyReport(button) {
  const report = button.parentElement.querySelector(".report");
  const copied = await copy(report.textContent);
  report.hidden = copied;
  button.textContent = copied ? "Copied" : "Copy it from below";
  setTimeout(() => (button.textContent = "Copy bug report"), 3000);
}

// `index.html#ID` is a link to one finding.
function reveal() {
  const row = findings.find(({ row }) => `#${row.id}` === location.hash)?.row;
  if (!row) return;
  if (!row.isConnected) {
    filters.reset();
    filters.elements.text.value = row.id;
    filters.elements.by.value = "";
    show();
  }
  unfold(row);
  row.open = true;
  row.scrollIntoView();
}

addEventListener("submit", (event) => event.preventDefault());

if (filters) {
  findings.forEach(({ row }) => row.classList.remove("later"));
  show();
  filters.addEventListener("input", show);
  list.addEventListener("toggle", ({ target }) => target.open && unfold(target), true);
  list.addEventListener("click", ({ target }) => {
    if (target.matches(".copy")) copyReport(target);
    else if (target.closest(".finding > summary")) unfold(target.closest(".finding"));
  });
  // The browser may put back the choices of an earlier visit.
  addEventListener("pageshow", () => {
    show();
    reveal();
  });
  addEventListener("hashchange", reveal);
}

const lists = [...document.querySelectorAll(".names")].map((pre) => ({ pre, names: pre.textContent.split("\n").filter(Boolean) }));
document.getElementById("names")?.addEventListener("input", ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  for (const { pre, names } of lists) {
    const found = names.filter((name) => name.toLowerCase().includes(wanted));
    pre.textContent = found.join("\n");
    pre.parentElement.querySelector("output").value = wanted ? `${found.length} of ${names.length}` : names.length;
  }
});
