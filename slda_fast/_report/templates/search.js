"use strict";
const box = document.getElementById("search");
const found = document.getElementById("found");
const cards = [...document.querySelectorAll(".card")];

// Only what comes from the data is searched: every card says "of the text".
const textOf = (card) =>
  [...card.querySelectorAll(".searchable")].map((part) => part.textContent).join(" ").toLowerCase();
const texts = cards.map(textOf);

function filterCards() {
  const terms = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  cards.forEach((card, position) => {
    card.hidden = !terms.every((term) => texts[position].includes(term));
    card.querySelector("details")?.toggleAttribute("open", terms.length > 0);
  });
  const shown = cards.filter((card) => !card.hidden).length;
  found.textContent = `${shown} of ${cards.length} ${found.dataset.noun}`;
}

box.addEventListener("input", filterCards);
// A link to a topic must work even when the search has hidden its card.
document.addEventListener("click", (event) => {
  if (event.target.closest('a[href^="#topic-"]')) {
    box.value = "";
    filterCards();
  }
});
filterCards();
