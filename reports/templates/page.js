"use strict";
const filters = document.getElementById("filters");
const findings = [...document.querySelectorAll(".finding")];

function filter() {
  const { text, ...choices } = Object.fromEntries(new FormData(filters));
  for (const finding of findings) {
    const chosen = ([name, value]) => !value || finding.dataset[name].split("\n").includes(value);
    const words = [finding.id, ...[".what", ".report"].map((part) => finding.querySelector(part).textContent)];
    const found = words.join("\n").toLowerCase().includes(text.trim().toLowerCase());
    finding.hidden = !(found && Object.entries(choices).every(chosen));
  }
  const shown = findings.filter((finding) => !finding.hidden).length;
  document.getElementById("shown").value = `${shown} of ${findings.length}`;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // CI servers often serve pages over plain HTTP, where there is no clipboard API.
    const area = document.body.appendChild(Object.assign(document.createElement("textarea"), { value: text }));
    area.style.position = "fixed";
    area.select();
    const copied = document.execCommand("copy");
    area.remove();
    return copied;
  }
}

for (const finding of findings) {
  const button = finding.querySelector(".copy");
  const report = finding.querySelector(".report");
  const label = button.textContent;
  button.addEventListener("click", async () => {
    const copied = await copy(report.textContent);
    report.hidden = copied;
    button.textContent = copied ? "Copied" : "Copy it from below";
    setTimeout(() => (button.textContent = label), 3000);
  });
}

// `index.html#ID` is a link to one finding.
function reveal() {
  const finding = findings.find(({ id }) => `#${id}` === location.hash);
  if (finding) {
    finding.open = true;
    finding.scrollIntoView();
  }
}

if (filters) {
  filters.addEventListener("input", filter);
  filters.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("pageshow", filter);
  addEventListener("hashchange", reveal);
  reveal();
}
