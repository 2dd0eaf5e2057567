// Uses the page as a person would, and leaves what it saw and exported in the element "seen".
addEventListener("load", async () => {
  const seen = { errors: [] };
  addEventListener("error", (event) => seen.errors.push(event.message));
  const articles = () => [...document.querySelectorAll("article")];
  const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const set = (id, value, event) => Object.assign(document.getElementById(id), { value }).dispatchEvent(new Event(event));

  seen.confidences = articles().map((article) => Number(article.querySelector(".verdict").textContent.match(/\d\.\d+/)));
  seen.injected = document.querySelectorAll("img").length;
  seen.text = document.body.innerText;
  set("search", "NAUSEA", "input");
  press("j");
  press("r");
  set("search", "dry cough", "input");
  const runnerUp = [...articles()[0].querySelectorAll("details .pair")].find((row) => row.querySelector("h2").textContent === "Chronic cough");
  runnerUp.querySelector(".accept").click();
  set("search", "", "input");
  set("filter", "reject", "change");
  seen.rejected = articles().map((article) => article.querySelector("h2").textContent);

  let file;
  URL.createObjectURL = (blob) => ((file = blob), "#");
  HTMLAnchorElement.prototype.click = () => {};
  document.getElementById("export").click();
  seen.exported = await file.text();
  document.body.replaceChildren(Object.assign(document.createElement("pre"), { id: "seen", textContent: encodeURIComponent(JSON.stringify(seen)) }));
});
