import { Refusal, call, erase, sentence } from "./api.js";

const EXAMPLE = { x_dataset: "example-before", y_dataset: "example-after" };
const MOST_GROUPS = 50;
const PATIENCE_SECONDS = 60;

const form = document.querySelector("form");
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const counted = (count, what) => `${count.toLocaleString("en")} ${what}${count === 1 ? "" : "s"}`;
const lacksKey = () => !byId("access").hidden && !byId("key").value.trim();

/** One file chooser, and the data set that the server made of its file. */
class Slot {
  columns = [];
  #upload = null;

  constructor(id, field, missing) {
    Object.assign(this, { id, field, missing, input: byId(id) });
    this.input.addEventListener("change", () => this.readAgain());
  }

  get file() {
    return this.input.files[0];
  }

  /** Files are read as soon as they are chosen, so that their columns can be listed. */
  readAgain() {
    this.forget();
    this.#say(this.file && lacksKey() ? "It will be read once you have entered your key." : "");
    if (!this.file) this.#list([]);
    else if (!lacksKey()) this.dataset().catch(() => {});
  }

  dataset() {
    if (!this.#upload) {
      const upload = (this.#upload = { stop: new AbortController() });
      upload.done = this.#send(upload);
    }
    return this.#upload.done;
  }

  forget() {
    this.#upload?.stop.abort();
    if (this.#upload?.id) erase(`v1/datasets/${this.#upload.id}`);
    this.#upload = null;
  }

  async #send(upload) {
    const body = new FormData();
    for (const control of all("#reading :is(input, select)")) {
      if (control.value) body.append(control.id, control.value);
    }
    body.append("ttl_seconds", form.dataset.uploadSeconds);
    body.append("file", this.file);
    const onSent = (share) =>
      this.#say(share < 1 ? `Sending… ${Math.floor(100 * share)}%` : "Reading…");
    onSent(0);
    try {
      const stored = await call("POST", "v1/datasets", { body, signal: upload.stop.signal, onSent });
      upload.id = stored.id;
      const size = `${counted(stored.rows, "row")} and ${counted(stored.columns.length, "column")}.`;
      this.#say([size, ...stored.notes.map(sentence)].join(" "));
      this.#list(stored.columns);
      return stored.id;
    } catch (error) {
      if (this.#upload === upload) this.#upload = null;
      if (!(error instanceof Refusal)) throw error;
      this.#say(error.message, true);
      this.#list([]);
      if (error.status !== 401) error.title = `${this.file.name} could not be read`;
      throw error;
    }
  }

  #say(text, refused = false) {
    const state = byId(`${this.id}-state`);
    state.textContent = text;
    state.classList.toggle("refused", refused);
  }

  #list(columns) {
    this.columns = columns;
    listColumns();
  }
}

const SLOTS = {
  two: [
    new Slot("x", "x_dataset", "Choose the first file."),
    new Slot("y", "y_dataset", "Choose the second file."),
  ],
  one: [new Slot("data", "dataset", "Choose a file.")],
};
const everySlot = Object.values(SLOTS).flat();
const layout = () => form.elements.layout.value;
const ticked = (id) => all(`#${id} :checked`).map((box) => box.value);

function groupOption({ name, type, categories }) {
  const values = type === "boolean" ? 2 : categories;
  const option = new Option(values ? `${name} (${counted(values, "value")})` : name, name);
  option.disabled = type === "empty" || values === 1 || values > MOST_GROUPS;
  return option;
}

/** Choices that still apply are kept. */
function listColumns() {
  const found = SLOTS[layout()].flatMap((slot) => slot.columns);
  const columns = [...new Map(found.map((column) => [column.name, column])).values()];
  for (const select of all("[data-columns]")) {
    const chosen = select.value;
    const option = select.id === "group_column" ? groupOption : ({ name }) => new Option(name, name);
    select.replaceChildren(select.options[0], ...columns.map(option));
    select.value = columns.some(({ name }) => name === chosen) ? chosen : "";
  }
  for (const group of all(".ticks")) {
    const chosen = new Set(ticked(group.id));
    const boxes = columns.map(({ name }) => {
      const box = document.createElement("input");
      Object.assign(box, { type: "checkbox", value: name, checked: chosen.has(name) });
      const label = document.createElement("label");
      label.append(box, ` ${name}`);
      return label;
    });
    group.querySelector("div").replaceChildren(...boxes);
  }
}

function showLayout() {
  for (const part of all("[data-layout]")) part.hidden = part.dataset.layout !== layout();
  listColumns();
}

function chosenOptions() {
  const text = (id) => byId(id).value;
  const options = {
    cluster_column: text("cluster_column"),
    strata_column: text("strata_column"),
    block_size: text("block_size") && Number(text("block_size")),
    margin: Number(text("margin")) / 100 || "",
    explain_all: text("explain_all") && true,
    ...Object.fromEntries(all(".ticks").map(({ id }) => [id, ticked(id)])),
  };
  if (layout() === "one") {
    options.group_column = text("group_column");
    options.groups = text("groups").split("\n").map((name) => name.trim()).filter(Boolean);
    if (!options.group_column) {
      throw new Refusal("Choose the group column.", { field: "group_column" });
    }
  }
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value.length !== 0));
}

async function requestForFiles(signal) {
  const slots = SLOTS[layout()];
  const empty = slots.find((slot) => !slot.file);
  if (empty) throw new Refusal(empty.missing, { field: empty.id });
  showStep("Reading your data…");
  const stopUploads = () => slots.forEach((slot) => slot.forget());
  signal.addEventListener("abort", stopUploads);
  const ids = await Promise.all(slots.map(async (slot) => [slot.field, await slot.dataset()]));
  signal.removeEventListener("abort", stopUploads);
  return { ...Object.fromEntries(ids), ...chosenOptions() };
}

function showStep(text, share = null) {
  if (byId("step").textContent !== text) byId("step").textContent = text;
  const bar = document.querySelector("progress");
  if (share) bar.value = share;
  else bar.removeAttribute("value");
}

function showJob({ status, progress, seconds_left: left }) {
  const time = left > 90 ? counted(Math.round(left / 60), "minute") : `${Math.ceil(left / 5) * 5} seconds`;
  const running = left >= 5 ? `Comparing… about ${time} left` : "Comparing…";
  showStep(status === "queued" ? "Waiting for the server to start on it…" : running, progress);
}

/** A job outlives a restart of the server, so a short silence is waited out. */
async function untilEnded(job, signal) {
  for (let silent = 0; ["queued", "running"].includes(job.status); ) {
    if (!silent) showJob(job);
    try {
      job = await call("GET", `v1/jobs/${job.id}?wait=1`, { signal });
      silent = 0;
    } catch (error) {
      if (!(error.status === 0 || error.status >= 500) || ++silent > PATIENCE_SECONDS) throw error;
      showStep("The server is not answering. Still trying…");
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
  return job;
}

/** The server's messages name options as the API does, and so do the controls' ids. */
function controlNamedIn(message) {
  const ids = all("#group_column, details [id]").map(({ id }) => id);
  const mentions = message.toLowerCase().matchAll(/^(\w+):|\boption (\w+)|\b(\w+_\w+)/g);
  const named = [...mentions].map((found) => found[1] ?? found[2] ?? found[3]);
  return byId(named.find((name) => ids.includes(name)));
}

/** The server knows a sample as x, y or data, and the reader knows it by its file. */
function withFileName(message) {
  return message.replace(/^(x|y|data): /i, (whole, id) => {
    const file = byId(id.toLowerCase()).files[0];
    return file ? `In ${file.name}, ` : whole;
  });
}

function showProblem(error) {
  const control = error.field ? byId(error.field) : controlNamedIn(error.message);
  const section = control?.closest("details");
  const title = document.createElement("b");
  title.textContent = error.title ?? (error.field ? "" : "The samples could not be compared");
  const where = section && `The option is marked above, under “${section.firstElementChild.textContent}”.`;
  const paragraphs = [withFileName(error.message), where].filter(Boolean).map((text) => {
    return Object.assign(document.createElement("p"), { textContent: text });
  });
  if (section) section.open = true;
  control?.setAttribute("aria-invalid", "true");
  byId("problem").replaceChildren(title, ...paragraphs);
  byId("problem").hidden = false;
  (error.field ? control : byId("problem")).focus();
}

function clearProblem() {
  byId("problem").hidden = true;
  for (const control of all("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

function setWorking(working) {
  byId("working").hidden = !working;
  byId("inputs").disabled = working;
  if (working) byId("stop").focus();
}

let running = null;

async function compare(makeRequest) {
  const { signal } = (running = new AbortController());
  let job = null;
  signal.addEventListener("abort", () => job && erase(`v1/jobs/${job.id}`));
  clearProblem();
  try {
    if (lacksKey()) throw new Refusal("Enter your key first.", { field: "key" });
    const invalid = form.querySelector("input:invalid");
    if (invalid) throw new Refusal(invalid.validationMessage, { field: invalid.id });
    setWorking(true);
    const body = await makeRequest(signal);
    showStep("Comparing…");
    job = await call("POST", "v1/tests?wait=1", { body, signal });
    job = await untilEnded(job, signal);
    if (job.status !== "succeeded") {
      throw new Refusal(sentence(job.error?.message ?? "the job was cancelled"));
    }
    running = null;
    showStep("Opening the report…");
    location.assign(job.report_url);
  } catch (error) {
    setWorking(false);
    if (error.status === 404) everySlot.forEach((slot) => slot.forget()); // They have expired.
    if (!signal.aborted) showProblem(error);
  }
}

const readAllAgain = () => everySlot.forEach((slot) => slot.readAgain());

form.addEventListener("submit", (event) => {
  event.preventDefault();
  compare(requestForFiles);
});
form.addEventListener("input", clearProblem);
byId("example").addEventListener("click", () => compare(() => EXAMPLE));
byId("stop").addEventListener("click", () => running?.abort());
byId("key").addEventListener("change", readAllAgain);
byId("reading").addEventListener("change", readAllAgain);
for (const choice of form.elements.layout) choice.addEventListener("change", showLayout);
addEventListener("pagehide", () => {
  running?.abort();
  everySlot.forEach((slot) => slot.forget());
});
// Also on coming back from a report, when the browser has kept what was chosen.
addEventListener("pageshow", () => {
  setWorking(false);
  showLayout();
  readAllAgain();
});
