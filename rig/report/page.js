const $ = id => document.getElementById(id);
const X = 0, Y = 1, FORCE = 2, SIGMA = 3, SLID = 4, USED = 5, PASSES = 6;
const LEVEL = -0.147, UNKNOWN = "#c9cfd7", INK = "#1c2430", SOFT = "#5b6675";
const fixed = (v, decimals) => v.toFixed(decimals).replace("-", "−");
const distance = m => (m >= 1000 ? +(m / 1000).toFixed(2) + " km" : +m.toFixed(1) + " m");

// The largest of 1, 2 and 5 times a power of ten that is within a limit.
function roundStep(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * [5, 2, 1].find(n => n * power <= limit * 1.000001);
}

function quantile(values, share) {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.floor(share * (sorted.length - 1))] || 0;
}

// Colours come in few shades, so that all of one shade can be drawn in one stroke.
function shade(stops, share) {
  const at = (Math.round(24 * Math.max(0, Math.min(1, share))) / 24) * (stops.length - 1), i = Math.min(stops.length - 2, Math.floor(at));
  return "rgb(" + stops[i].map((v, k) => Math.round(v + (stops[i + 1][k] - v) * (at - i))) + ")";
}

function surface(canvas) {
  const pen = canvas.getContext("2d"), width = canvas.clientWidth, height = canvas.clientHeight;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.lineCap = pen.lineJoin = "round";
  return { pen, width, height };
}

function tip(event, lines) {
  const box = $("tip");
  box.hidden = !lines;
  if (!lines) return;
  box.textContent = lines.filter(Boolean).join("\n");
  box.style.left = Math.max(0, Math.min(event.clientX + 14, innerWidth - box.offsetWidth - 8)) + "px";
  box.style.top = event.clientY + 16 + "px";
}

const describe = (force, sigma, slid) => [
  force === null ? "Road force not known" : "Road force " + fixed(force, 2) + " ± " + fixed(2 * sigma, 2) + " m/s²",
  slid !== null && "A vehicle slid here, with a grip of " + fixed(slid, 2),
];

function layersOf(points) {
  const known = points.filter(p => p[FORCE] !== null);
  const span = Math.max(0.1, quantile(known.map(p => Math.abs(p[FORCE] - LEVEL)), 0.97));
  const doubt = Math.max(0.02, 2 * quantile(known.map(p => p[SIGMA]), 0.97));
  return {
    force: {
      stops: [[165, 40, 25], [235, 140, 70], [226, 220, 196], [100, 165, 205], [25, 75, 150]],
      labels: [fixed(LEVEL - span, 2) + " holds back", "level", "pushes on " + fixed(LEVEL + span, 2) + " m/s²"],
      share: p => (p[FORCE] === null ? null : 0.5 + (p[FORCE] - LEVEL) / span / 2),
      meaning: "Road force is slope and rolling resistance together, and is the same for every vehicle. Grey is not known.",
    },
    grip: {
      stops: [[200, 20, 60], [245, 150, 120], [200, 225, 205], [95, 175, 130], [15, 95, 65]],
      labels: ["slid, with none", "not tested", "held 0.3 or more"],
      share: p => (p[SLID] !== null ? Math.min(0.25, p[SLID] / 2) : p[USED] === null ? null : 0.5 + p[USED] / 0.6),
      meaning: "Grip is force over weight. Red is where a vehicle slid. Green is the most that one has used without sliding, so the real grip is at least that.",
    },
    confidence: {
      stops: [[45, 30, 110], [125, 100, 190], [235, 200, 120]],
      labels: ["exact", "", "±" + fixed(doubt, 2) + " m/s² or worse"],
      share: p => (p[SIGMA] === null ? null : (2 * p[SIGMA]) / doubt),
      meaning: "Confidence is two standard deviations of the road force. More passes, by unlike vehicles, narrow it.",
    },
  };
}

function roadMap(canvas) {
  const points = network.ways.flat(), layers = layersOf(points);
  let layer = layers.force, view, marker = null, due = false;
  const screen = p => [canvas.clientWidth / 2 + (p[X] - view.x) * view.scale, canvas.clientHeight / 2 - (p[Y] - view.y) * view.scale];

  // A way on the screen, moved to the right of its direction, with no two points closer than can be seen.
  function lane(way) {
    const kept = [];
    for (const p of way) {
      const at = screen(p), last = kept[kept.length - 1];
      if (!last || p === way[way.length - 1] || Math.hypot(at[0] - last.at[0], at[1] - last.at[1]) >= 2) kept.push({ p, at });
      else if (p[SLID] !== null) last.p = p;
    }
    return kept.map(({ p, at }, i) => {
      const from = kept[Math.max(0, i - 2)].at, to = kept[Math.min(kept.length - 1, i + 2)].at, angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
      return { p, angle, x: at[0] - 5 * Math.sin(angle), y: at[1] + 5 * Math.cos(angle) };
    });
  }

  let lanes = [];
  function draw() {
    due = false;
    const { pen, height } = surface(canvas), strokes = new Map(), arrows = new Path2D(), edge = new Path2D();
    lanes = network.ways.map(lane);
    let travelled = 30;
    for (const steps of lanes) {
      steps.slice(1).forEach((to, i) => {
        const from = steps[i], share = layer.share(from.p), colour = share === null ? UNKNOWN : shade(layer.stops, share);
        if (!strokes.has(colour)) strokes.set(colour, new Path2D());
        for (const path of [strokes.get(colour), edge]) {
          path.moveTo(from.x, from.y);
          path.lineTo(to.x, to.y);
        }
        if ((travelled += Math.hypot(to.x - from.x, to.y - from.y)) < 70) return;
        travelled = 0;
        arrows.moveTo(to.x - 5 * Math.cos(to.angle - 0.6), to.y - 5 * Math.sin(to.angle - 0.6));
        arrows.lineTo(to.x, to.y);
        arrows.lineTo(to.x - 5 * Math.cos(to.angle + 0.6), to.y - 5 * Math.sin(to.angle + 0.6));
      });
    }
    const stroke = (path, colour, width) => Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke(path);
    stroke(edge, "#aab2bd", 9.5);
    strokes.forEach((path, colour) => stroke(path, colour, 8));
    stroke(arrows, "#fff", 3.2);
    stroke(arrows, INK, 1.3);
    if (marker) {
      const ring = new Path2D();
      ring.arc(...screen(marker), 13, 0, 2 * Math.PI);
      stroke(ring, INK, 2);
    }
    const metres = roundStep(130 / view.scale);
    pen.fillStyle = INK;
    pen.fillRect(16, height - 16, metres * view.scale, 2);
    pen.fillText(distance(metres), 16, height - 22);
  }
  function redraw() {
    if (!due) requestAnimationFrame(draw);
    due = true;
  }

  function fit() {
    const [left, right, bottom, top] = [X, Y].flatMap(axis => [0, 1].map(end => quantile(points.map(p => p[axis]), end)));
    view = { x: (left + right) / 2, y: (bottom + top) / 2, scale: Math.min((canvas.clientWidth - 90) / (right - left || 1), (canvas.clientHeight - 70) / (top - bottom || 1)) };
    draw();
  }
  function zoom(by, x = 0, y = 0) {
    view = { x: view.x + (x / view.scale) * (1 - 1 / by), y: view.y - (y / view.scale) * (1 - 1 / by), scale: view.scale * by };
    redraw();
  }
  function choose(name) {
    layer = layers[name];
    $("legend").firstChild.style.background = "linear-gradient(to right," + layer.stops.map(c => "rgb(" + c + ")") + ")";
    $("legend").querySelectorAll("span").forEach((span, i) => (span.textContent = layer.labels[i]));
    $("meaning").textContent = layer.meaning;
  }

  for (const input of document.getElementsByName("layer")) input.onchange = () => (choose(input.value), draw());
  $("in").onclick = () => zoom(1.6);
  $("out").onclick = () => zoom(1 / 1.6);
  $("fit").onclick = fit;
  canvas.ondblclick = e => zoom(2, e.offsetX - canvas.clientWidth / 2, e.offsetY - canvas.clientHeight / 2);
  canvas.onwheel = e => {
    if (!e.ctrlKey) return;
    e.preventDefault();
    zoom(Math.exp(-e.deltaY / 300), e.offsetX - canvas.clientWidth / 2, e.offsetY - canvas.clientHeight / 2);
  };
  canvas.onpointerleave = e => tip(e, null);
  canvas.onpointermove = e => {
    if (e.buttons) {
      view.x -= e.movementX / view.scale;
      view.y += e.movementY / view.scale;
      tip(e, null);
      return redraw();
    }
    let p = null, nearest = 14;
    for (const step of lanes.flat()) {
      const off = Math.hypot(step.x - e.offsetX, step.y - e.offsetY);
      if (off < nearest) [p, nearest] = [step.p, off];
    }
    tip(e, p && [...describe(p[FORCE], p[SIGMA], p[SLID]), p[USED] !== null && "Grip of " + fixed(p[USED], 2) + " or more", p[PASSES] + (p[PASSES] === 1 ? " pass" : " passes")]);
  };
  addEventListener("resize", fit);
  choose(document.querySelector("[name=layer]:checked").value);
  fit();
  return at => ((marker = at), redraw());
}

function profileChart(canvas, mark) {
  const LEFT = 52, RIGHT = 18, TOP = 26, BOTTOM = 28, known = profile.points.filter(p => p[1] !== null);
  // A few wide bands, where a pass began or ended, must not flatten the rest.
  const widest = 2 * quantile(known.map(p => p[2]), 0.95);
  const low = Math.min(LEVEL, ...known.map(p => p[1])) - widest - 0.02, high = Math.max(LEVEL, ...known.map(p => p[1])) + widest + 0.02;
  const x = along => LEFT + ((canvas.clientWidth - LEFT - RIGHT) * along) / profile.length;
  const y = force => TOP + ((canvas.clientHeight - TOP - BOTTOM) * (high - Math.max(low, Math.min(high, force)))) / (high - low);

  function draw(cursor) {
    const { pen, width, height } = surface(canvas), rise = roundStep((high - low) / 3), run = roundStep((profile.length * 180) / width);
    const rule = (colour, ...rectangle) => Object.assign(pen, { fillStyle: colour }).fillRect(...rectangle);
    const label = (text, textAlign, ...at) => Object.assign(pen, { fillStyle: SOFT, textAlign }).fillText(text, ...at);
    label("m/s²", "right", LEFT - 8, 16);
    for (let n = Math.ceil(low / rise); n * rise <= high; n++) {
      rule("#e9ecf0", LEFT, y(n * rise), width - LEFT - RIGHT, 1);
      label(fixed(n * rise + 0, rise < 0.1 ? 2 : 1), "right", LEFT - 8, y(n * rise) + 4);
    }
    for (let along = 0; along <= profile.length; along += run) label(distance(along), x(along) > width - 40 ? "right" : "center", x(along), height - 9);
    for (let at = LEFT; at < width - RIGHT; at += 9) rule(SOFT, at, y(LEVEL), 5, 1);

    const stretches = [[]];
    for (const p of profile.points) {
      if (p[3] !== null) rule("#f3b0b8", x(p[0]) - 1, TOP, Math.max(2, (width - LEFT - RIGHT) / profile.points.length + 1), height - TOP - BOTTOM);
      if (p[1] === null) stretches.push([]);
      else stretches[stretches.length - 1].push(p);
    }
    for (const stretch of stretches) {
      const band = new Path2D(), line = new Path2D();
      stretch.forEach(p => (band.lineTo(x(p[0]), y(p[1] + 2 * p[2])), line.lineTo(x(p[0]), y(p[1]))));
      [...stretch].reverse().forEach(p => band.lineTo(x(p[0]), y(p[1] - 2 * p[2])));
      Object.assign(pen, { fillStyle: "rgba(31,95,168,0.2)", strokeStyle: "#1f5fa8", lineWidth: 1.5 }).fill(band);
      pen.stroke(line);
    }
    if (cursor) rule(INK, x(cursor[0]), TOP, 1, height - TOP - BOTTOM);
  }

  canvas.onpointermove = e => {
    const share = (e.offsetX - LEFT) / (canvas.clientWidth - LEFT - RIGHT);
    const i = Math.max(0, Math.min(profile.points.length - 1, Math.floor(share * profile.points.length))), p = profile.points[i];
    tip(e, ["At " + distance(p[0]), ...describe(p[1], p[2], p[3])]);
    mark(network.route[i]);
    draw(p);
  };
  canvas.onpointerleave = e => (tip(e, null), mark(null), draw());
  addEventListener("resize", () => draw());
  draw();
}

const mark = $("roads") ? roadMap($("roads")) : () => {};
if ($("profile")) profileChart($("profile"), mark);
