// Draws a scene of dots and lines on a canvas, with pan, zoom and labels that never overlap.
// A scene is {dots: [{entity, x, y, radius}], lines: [{from, to, label, marks}]}, the most important dots first.
function createDrawing(canvas, onPick) {
  const pen = canvas.getContext("2d");
  const pointers = new Map();
  let scene = { dots: [], lines: [] };
  let view = { x: 0, y: 0, scaleX: 1, scaleY: 1, zoom: 1 };
  let targets = [];
  let hovered = null;
  let dragged = 0;
  let pending = false;

  const place = (dot) => [view.x + dot.x * view.scaleX * view.zoom, view.y + dot.y * view.scaleY * view.zoom];
  const shorten = (text) => (text.length > 34 ? text.slice(0, 33) + "…" : text);

  function fit() {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const span = (axis) => [Math.min(-50, ...scene.dots.map((d) => d[axis])), Math.max(50, ...scene.dots.map((d) => d[axis]))];
    const [[left, right], [top, bottom]] = [span("x"), span("y")];
    const scaleX = (width - Math.min(220, width / 4)) / (right - left);
    const scaleY = (height - Math.min(130, height / 4)) / (bottom - top);
    view = { scaleX, scaleY, zoom: 1, x: (width - (left + right) * scaleX) / 2, y: (height - (top + bottom) * scaleY) / 2 - 8 };
    paint();
  }

  function paint() {
    const style = getComputedStyle(canvas);
    const colours = {};
    const colour = (name) => (colours[name] ??= style.getPropertyValue("--" + name));
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const touches = (line) => line.from === hovered || line.to === hovered;
    const near = new Set(scene.lines.filter(touches).flatMap((line) => [line.from, line.to]));
    const isDim = (dot) => near.size > 0 && !near.has(dot);
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);

    const faint = Math.max(0.3, Math.min(0.7, 70 / scene.lines.length));
    for (const line of scene.lines) {
      pen.globalAlpha = touches(line) ? 1 : near.size ? faint / 3 : faint;
      pen.strokeStyle = pen.fillStyle = colour(line.marks?.includes("negated") ? "denied" : "line");
      paintLine(line);
    }
    targets = [];
    for (const dot of scene.dots.slice().reverse()) {
      const [x, y] = place(dot);
      pen.globalAlpha = isDim(dot) ? 0.2 : 1;
      pen.fillStyle = colour(dot.entity.kind);
      pen.beginPath();
      pen.arc(x, y, dot.radius, 0, 2 * Math.PI);
      pen.fill();
      const reach = dot.radius + 3;
      targets.unshift({ dot, left: x - reach, right: x + reach, top: y - reach, bottom: y + reach });
    }

    // Labels go to the most important dots first, so zooming in shows more of them.
    const labels = [];
    function label(text, x, y, font, ink, dot) {
      if (x < -100 || x > width + 100 || y < 0 || y > height) return true;
      pen.font = font + " system-ui, sans-serif";
      const half = pen.measureText(text).width / 2 + 4;
      const box = { dot, left: x - half, right: x + half, top: y - 9, bottom: y + 9 };
      if (labels.some((b) => b.left < box.right && box.left < b.right && b.top < box.bottom && box.top < b.bottom)) return false;
      labels.push(box);
      pen.fillStyle = colour(ink);
      pen.strokeText(text, x, y);
      pen.fillText(text, x, y);
      return true;
    }
    Object.assign(pen, { globalAlpha: 1, textAlign: "center", textBaseline: "middle", lineWidth: 4, lineJoin: "round", strokeStyle: colour("paper") });
    pen.setLineDash([]);
    for (const dot of new Set([...(hovered ? [hovered] : []), ...scene.dots.filter((d) => !isDim(d))])) {
      const [x, y] = place(dot);
      const font = dot.entity.kind === "topic" ? "600 13px" : "12px";
      const outward = dot.y < 0 && scene.isRing ? -1 : 1;
      [outward, -outward].some((side) => label(shorten(dot.entity.name), x, y + side * (dot.radius + 9), font, "ink", dot));
    }
    for (const line of scene.lines.filter((l) => l.label && (!near.size || touches(l)))) {
      const ends = [place(line.from), place(line.to)];
      const [[x1, y1], [x2, y2]] = line.from === scene.dots[0] ? ends : ends.reverse();
      [0.62, 0.48, 0.76, 0.34].some((t) => label(shorten(line.label), x1 + (x2 - x1) * t, y1 + (y2 - y1) * t, "italic 11px", "soft"));
    }
    targets.unshift(...labels.filter((box) => box.dot));
  }

  function paintLine(line) {
    const [[x1, y1], [x2, y2]] = [place(line.from), place(line.to)];
    pen.lineWidth = 1;
    pen.setLineDash(line.marks?.some((mark) => mark !== "resolved") ? [5, 4] : []);
    pen.beginPath();
    pen.moveTo(x1, y1);
    pen.lineTo(x2, y2);
    pen.stroke();
    if (!line.label) return;
    const angle = Math.atan2(y2 - y1, x2 - x1);
    const back = (distance, turn) => [x2 - distance * Math.cos(angle + turn), y2 - distance * Math.sin(angle + turn)];
    const gap = line.to === scene.dots[0] ? 60 : line.to.radius + 1;
    pen.beginPath();
    for (const point of [back(gap, 0), back(gap + 9, 3.5 / (gap + 9)), back(gap + 9, -3.5 / (gap + 9))]) pen.lineTo(...point);
    pen.fill();
  }

  function repaint() {
    if (pending) return;
    pending = true;
    requestAnimationFrame(() => {
      pending = false;
      paint();
    });
  }

  function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
    factor = Math.min(60, Math.max(0.3, view.zoom * factor)) / view.zoom;
    Object.assign(view, { zoom: view.zoom * factor, x: x + (view.x - x) * factor, y: y + (view.y - y) * factor });
    repaint();
  }

  const dotAt = ({ offsetX: x, offsetY: y }) => targets.find((t) => t.left <= x && x <= t.right && t.top <= y && y <= t.bottom)?.dot ?? null;

  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
  }, { passive: false });
  canvas.addEventListener("pointerdown", (event) => {
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    dragged = 0;
  });
  canvas.addEventListener("pointermove", (event) => {
    const [before, now] = [pointers.get(event.pointerId), [event.offsetX, event.offsetY]];
    if (before) {
      const other = [...pointers.values()].find((point) => point !== before);
      const reach = (point) => Math.hypot(point[0] - other[0], point[1] - other[1]) || 1;
      if (other) zoom(reach(now) / reach(before), ...other);
      else Object.assign(view, { x: view.x + now[0] - before[0], y: view.y + now[1] - before[1] });
      dragged += Math.hypot(now[0] - before[0], now[1] - before[1]);
      pointers.set(event.pointerId, now);
    } else if (dotAt(event) === hovered) {
      return;
    } else {
      hovered = dotAt(event);
      canvas.style.cursor = hovered ? "pointer" : "";
    }
    repaint();
  });
  for (const type of ["pointerup", "pointerleave", "pointercancel"]) canvas.addEventListener(type, (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("click", (event) => {
    const dot = dragged < 5 && dotAt(event);
    if (dot) onPick(dot.entity);
  });
  new ResizeObserver(fit).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);

  return {
    zoom,
    show(next) {
      [scene, hovered, canvas.style.cursor] = [next, null, ""];
      fit();
    },
  };
}
