// Adds the slider and the keyboard shortcuts. The form works without them.
"use strict";

function enhance(form) {
  const number = form.querySelector("input[type=number]");
  const slider = form.querySelector("input[type=range]");
  const choices = form.querySelectorAll("input[type=radio]");
  const reminder = document.getElementById("unanswered");

  if (slider) connect(slider, number);

  // The reminder is in the campaign's language; the browser's own message might not be.
  form.noValidate = true;
  form.addEventListener("submit", (event) => {
    if (form.checkValidity()) return;
    event.preventDefault();
    reminder.hidden = false;
    (slider || choices[0]).focus();
    reminder.scrollIntoView({ block: "nearest" });
  });
  for (const type of ["input", "pointerup"]) {
    form.addEventListener(type, () => {
      if (form.checkValidity()) reminder.hidden = true;
    });
  }

  document.addEventListener("keydown", (event) => {
    // Holding Enter down mustn't race through answered screens.
    if (event.key === "Enter" && event.repeat) return event.preventDefault();
    if (event.ctrlKey || event.metaKey || event.altKey || event.target === number) return;
    // By the key's place, so that it works in layouts with other digits.
    const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code);
    if (digit && number) {
      event.preventDefault();
      number.focus();
      number.value = digit[1];
      number.dispatchEvent(new Event("input", { bubbles: true }));
    } else if (digit && choices[digit[1] - 1]) {
      choices[digit[1] - 1].click();
      choices[digit[1] - 1].focus();
    } else if (slider && event.target !== slider && /^Arrow(Left|Right)$/.test(event.key)) {
      event.preventDefault();
      slider.focus();
      slider.stepUp((event.key === "ArrowRight") === (document.dir === "ltr") ? 1 : -1);
      slider.dispatchEvent(new Event("input", { bubbles: true }));
    } else if (event.key === "Enter" && [slider, document.body].includes(event.target)) {
      event.preventDefault();
      form.querySelector("button").click();
    }
  });
}

function connect(slider, number) {
  const follow = () => {
    const answered = number.validity.valid;
    slider.value = answered ? number.value : 50;
    slider.classList.toggle("untouched", !answered);
    slider.style.setProperty("--filled", answered ? slider.value / 100 : 0);
    if (answered) slider.removeAttribute("aria-valuetext");
    else slider.setAttribute("aria-valuetext", document.getElementById("unanswered").textContent);
  };
  const lead = () => {
    number.value = slider.value;
    follow();
  };
  // A tap on the thumb where it rests moves nothing, and still means 50.
  slider.addEventListener("pointerup", lead);
  slider.addEventListener("input", lead);
  number.addEventListener("input", follow);

  // A finger that lands on the track moves the thumb even if it only means to scroll the page.
  let before = "";
  slider.addEventListener("pointerdown", () => {
    before = number.value;
  });
  slider.addEventListener("pointercancel", () => {
    number.value = before;
    follow();
  });

  follow();
  slider.hidden = false;
}

if (document.forms[0]) enhance(document.forms[0]);
