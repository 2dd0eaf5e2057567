// Uses the page as a person would, and leaves what it saw in the element "seen".
addEventListener("load", async () => {
  const seen = { errors: [] };
  addEventListener("error", (event) => seen.errors.push(event.message));
  const [canvas, box, panel] = ["drawing", "search", "panel"].map((id) => document.getElementById(id));
  const pause = () => new Promise((done) => setTimeout(done, 100));
  const heading = () => panel.querySelector("h1")?.textContent;
  const type = (text) => Object.assign(box, { value: text }).dispatchEvent(new Event("input"));
  const pointer = (kind, x, y) => canvas.dispatchEvent(new PointerEvent(kind, { clientX: x, clientY: y }));
  const dots = () => {
    const found = [];
    for (let y = 0; y < canvas.clientHeight; y += 6) {
      for (let x = 0; x < canvas.clientWidth; x += 6) {
        pointer("pointermove", x, y);
        if (canvas.style.cursor === "pointer") found.push([x, y]);
      }
    }
    pointer("pointermove", 0, 0);
    return found;
  };
  // Frames do not follow the browser's virtual clock.
  window.requestAnimationFrame = (paint) => setTimeout(paint);
  await pause();

  const overview = canvas.toDataURL();
  canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: -300, clientX: 300, clientY: 300, cancelable: true }));
  await pause();
  seen.zoomed = canvas.toDataURL() !== overview;

  type("jpl");
  box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  seen.byAlias = heading();

  type("RØM");
  seen.inCapitals = panel.querySelector(".entity").textContent;

  type("vesta");
  panel.querySelector(".entity").click();
  seen.clicked = heading();
  seen.facts = panel.textContent;
  seen.injected = panel.querySelectorAll("img, b").length;

  await pause();
  const [x, y] = dots()[0];
  for (const kind of ["pointerdown", "pointerup", "click"]) pointer(kind, x, y);
  seen.neighbour = heading();

  document.getElementById("overview").click();
  seen.overview = heading();
  seen.title = document.title;
  document.body.replaceChildren(Object.assign(document.createElement("pre"), { id: "seen", textContent: encodeURIComponent(JSON.stringify(seen)) }));
});
