"use strict";
// The server draws every view. This sends what the marker does, and keeps it until it is saved.
const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const main = $("main"), tab = newId(), RETRY_MS = 2000, RENEW_MS = 30000;
const UNSAVED = `unsaved ${location.pathname}`;
const whereDone = []; // The view of each change, to which undoing it goes back.
const lastMarks = new Map(); // By question, for "as the last".
let view = JSON.parse(sessionStorage.getItem(location.pathname)) ?? {page: "question"};
let isBusy = false, isFull = false, asShown = "";

function post(body, options) {
  const headers = {"Content-Type": "application/json", "X-XSRFToken": document.body.dataset.xsrf};
  return fetch(location.href, {method: "POST", headers, body: JSON.stringify({tab, ...body}), ...options});
}

// Nothing else can be done until the server has answered, so no key lands on an unread answer.
async function send(next, action, id = newId()) {
  if (isBusy) return;
  isBusy = true;
  main.setAttribute("aria-busy", "true");
  $("#done").textContent = "";
  const request = {id, action, view: next, marker: $("#marker").value, shows_names: $("#names").checked};
  if (action) localStorage.setItem(`${UNSAVED} ${id}`, JSON.stringify(action));
  const reply = await untilAnswered(request);
  localStorage.removeItem(`${UNSAVED} ${id}`);
  $("#alert").textContent = reply.error ?? reply.warning ?? "";
  if (reply.done && action.do !== "undo") whereDone.push(view);
  if (reply.html) show(reply, action);
  main.setAttribute("aria-busy", "false");
  isBusy = false;
  return reply;
}

async function untilAnswered(request) {
  for (;;) {
    let cause = "the server does not answer";
    try {
      const response = await post(request, {signal: AbortSignal.timeout(90000)});
      if (response.ok || response.status === 422) return await response.json();
      cause = response.status === 403 ? "you are logged out. Reload the page" : (await response.json()).error;
    } catch { /* The cause stays as it is. */ }
    $("#alert").textContent = `${request.action ? "Not saved yet" : "Not loaded"}: ${cause}. Trying again…`;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

function show(reply, action) {
  // A change to the rubric, or to what is shown, leaves the marker's unsaved ticks as they are.
  const isSame = reply.view.group === view.group && reply.view.question === view.question;
  const kept = isSame && isChanged() && !["mark", "undo"].includes(action?.do) && draft();
  const closed = all("#brief details").map((each) => !each.open);
  if (!isSame || reply.view.page !== view.page || reply.view.page === "alike") scrollTo(0, 0);
  main.innerHTML = reply.html;
  if (closed.length) all("#brief details").forEach((each, at) => { each.open = !closed[at]; });
  sessionStorage.setItem(location.pathname, JSON.stringify(view = reply.view));
  $("#done").textContent = reply.done ? `✓ ${reply.done}` : "";
  if (!$("#mark")) return;
  isFull = Boolean($("#mark").dataset.isFull);
  asShown = JSON.stringify(draft());
  fill(kept || draft());
}

function draft() {
  const items = all("[type=checkbox][name=item]:checked").map((box) => Number(box.value));
  return {items, is_full: isFull, adjustment: $("#adjustment").value.trim(), comment: $("#comment").value};
}

const isChanged = () => Boolean($("#mark")) && JSON.stringify(draft()) !== asShown;
const boxes = () => all("[type=checkbox][name=item]");
const price = (box) => Number(box.dataset.points);
const hasMark = (mark) => Boolean(mark.items.length || mark.is_full || mark.adjustment || $("#mark").dataset.isMarked);

function fill(mark) {
  for (const box of boxes()) box.checked = mark.items.includes(Number(box.value));
  isFull = mark.is_full;
  $("#adjustment").value = mark.adjustment;
  $("#comment").value = mark.comment;
  showSum();
}

// Only a preview: the server works the mark out, and says what it saved.
function showSum() {
  const most = Number($("#mark").dataset.points), prices = boxes().filter((box) => box.checked).map(price);
  const add = (some) => some.reduce((sum, each) => sum + each, 0);
  const earned = isFull ? most : Math.min(most, add(prices.filter((each) => each > 0)));
  const sum = Math.max(0, earned + add(prices.filter((each) => each < 0))) + Number($("#adjustment").value.replace(",", "."));
  $("#sum").textContent = `${hasMark(draft()) && !Number.isNaN(sum) ? Number(sum.toFixed(2)) : "–"} / ${most}`;
}

// With nothing ticked or typed, an unmarked answer stays unmarked: 0 has a key of its own.
async function save(next = {...view, move: "open"}, isGiven = false) {
  const {comment, ...ticks} = draft(), {dataset} = $("#mark"), question = view.question;
  isGiven ||= hasMark(ticks);
  if (!isGiven && !isChanged()) return send(next);
  const action = {...JSON.parse(dataset.mark), students: JSON.parse(dataset.students), why: $("#why")?.value};
  const reply = await send(next, {...action, comment, ticks: isGiven ? ticks : null});
  if (reply?.done && isGiven) lastMarks.set(question, {...ticks, comment});
  if (reply?.error?.includes("somebody else")) { // Show theirs, and keep the warning.
    asShown = JSON.stringify(draft());
    await send(view);
    $("#alert").textContent = reply.error + (comment ? ` Your comment was: ${comment}` : "");
  }
}

function give(mark) {
  fill(mark);
  save(undefined, true);
}

const BUTTONS = {
  save: () => save(),
  none: () => give({...draft(), items: [], is_full: false, adjustment: ""}),
  full: () => give({...draft(), items: boxes().filter((box) => price(box) > 0).map((box) => Number(box.value)), is_full: true, adjustment: ""}),
  same: () => lastMarks.has(view.question) && give(lastMarks.get(view.question)),
  undo: () => send(whereDone.pop() ?? view, {do: "undo"}),
};

async function download([student, path]) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await post({file: [student, path]})).blob());
  link.download = `${student}.${path.split(".").pop()}`;
  link.click();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (isBusy && event.target.closest("main")) return event.preventDefault();
  const closed = event.target.closest("summary")?.closest("details:not([open])");
  const wording = closed?.querySelector("form [name=text]");
  if (wording) { // Not on `toggle`, which comes later: letters typed by then would give marks.
    event.preventDefault();
    closed.open = true;
    wording.focus();
  }
  if (!button) return;
  const {dataset} = button;
  if (dataset.view) (isChanged() ? save : send)(JSON.parse(dataset.view));
  else if (dataset.file) download(JSON.parse(dataset.file));
  else if (dataset.comment) $("#comment").value = [$("#comment").value, dataset.comment].filter(Boolean).join("\n");
  else BUTTONS[button.id]?.();
  button.blur(); // Or Enter would press it again.
});

document.addEventListener("input", ({target}) => {
  if (target.id === "marker") return localStorage.setItem("marker", target.value);
  if (target.id === "names") return send(view);
  if (target.name === "item" && !target.checked && price(target) > 0) isFull = false;
  if ($("#mark")) showSum();
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const {dataset} = event.target, fields = Object.fromEntries(new FormData(event.target, event.submitter));
  if (dataset.page) send({page: dataset.page, ...fields});
  else send(dataset.then ? JSON.parse(dataset.then) : view, {do: dataset.do, ...fields});
});

document.addEventListener("keydown", (event) => {
  const {target} = event, isTyping = target.matches("textarea, input:not([type=checkbox])");
  if (event.key === "Escape") return target.blur();
  if (isTyping && event.key === "Enter" && target.closest("#mark") && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    return isBusy || save();
  }
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || event.repeat || isBusy) return;
  if (event.key === "Enter" && target.matches("button, summary")) return;
  const digit = /^(Digit|Numpad)(\d)$/.exec(event.code)?.[2];
  const key = digit ?? {ArrowLeft: "←", ArrowRight: "→", Enter: "Enter"}[event.key] ?? event.key.toLowerCase();
  const having = all("[data-key]").filter((each) => each.dataset.key === key);
  // Of several with one key, each in turn.
  const chosen = having.find((each) => !each.dataset.isVisited) ?? having[0];
  if (Number(digit) && $("#mark") && boxes()[digit - 1]) {
    boxes()[digit - 1].click();
    if (event.shiftKey) save(undefined, true);
  } else if (chosen?.matches("textarea, input:not([type=checkbox])")) {
    if (chosen.dataset.isVisited) having.forEach((each) => delete each.dataset.isVisited);
    chosen.dataset.isVisited = "yes";
    chosen.focus();
    if (chosen.matches("input")) chosen.select();
  } else if (chosen) chosen.click();
  else return;
  event.preventDefault();
});

addEventListener("beforeunload", (event) => isChanged() && event.preventDefault());
addEventListener("pagehide", () => post({}, {keepalive: true}));
setInterval(() => post({is_open: true}).catch(() => {}), RENEW_MS);

(async () => {
  if (!$("#marker").readOnly) $("#marker").value = localStorage.getItem("marker") || $("#marker").value;
  // What an earlier visit could not save goes first. The server carries out no request twice.
  const warnings = [];
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith(`${UNSAVED} `))) {
    const reply = await send({page: "history"}, JSON.parse(localStorage.getItem(key)), key.split(" ").pop());
    warnings.push(reply.error ?? reply.warning);
  }
  const reply = await send(warnings.length ? {page: "question"} : {...view, move: "open", group: null});
  if (reply.error) await send({page: "question"});
  $("#alert").textContent = warnings.filter(Boolean).join(" ");
})();
