// One search box over all examples. Case, accents and invisible joiners don't matter.
for (const root of document.querySelectorAll(".goldline")) {
  const box = root.querySelector(".search[hidden]");
  if (!box) continue;
  box.hidden = false;
  const input = box.querySelector("input");
  const status = box.querySelector("output");
  const examples = [...root.querySelectorAll("article")];
  const holders = [...root.querySelectorAll(".examples, details, section")].filter((it) => it.querySelector("article"));
  // Marks of other scripts, such as Indic vowel signs, are part of the spelling and stay.
  const ignored = /[\u0300-\u036f\u0591-\u05c7\u064b-\u0652\u0640\u00ad\u200b-\u200f]/g;
  const folded = (text) => text.normalize("NFKD").toLowerCase().replace(ignored, "");
  const textOf = (example) => {
    const lines = [...example.querySelectorAll("h4, dt, dd")].map((it) => it.textContent);
    const labels = [...example.querySelectorAll("[data-l]")].map((it) => it.dataset.l);
    return folded([...lines, ...labels].join("\n"));
  };
  let texts, wasOpen;
  const search = () => {
    const words = folded(input.value).split(/\s+/).filter(Boolean);
    texts ??= examples.map(textOf);
    wasOpen ??= holders.map((holder) => holder.open);
    examples.forEach((example, at) => (example.hidden = !words.every((word) => texts[at].includes(word))));
    holders.forEach((holder, at) => {
      const matches = holder.querySelector("article:not([hidden])") !== null;
      if (holder.tagName !== "SECTION") holder.hidden = !matches;
      if (holder.tagName === "DETAILS") holder.open = words.length ? matches : wasOpen[at];
    });
    const found = examples.filter((example) => !example.hidden).length;
    status.value = words.length ? `${found} of ${examples.length}` : `${examples.length} in all`;
    if (!words.length) wasOpen = undefined;
  };
  input.addEventListener("input", search);
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter") examples.find((example) => !example.hidden)?.scrollIntoView({ block: "center" });
  });
  status.value = `${examples.length} in all`;
}
