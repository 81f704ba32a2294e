export const UNKNOWN = "–";

const known = (show) => (value) => (Number.isFinite(value) ? show(value) : UNKNOWN);

// As Python rounds, so that a figure is the same here as in the terminal: exactly, and ties to even.
const fixed = (value, digits, useGrouping = false) =>
  new Intl.NumberFormat("en", {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
    roundingMode: "halfEven",
    useGrouping,
  }).format(value.toFixed(30));

export const count = known((value) => fixed(value, 0, true));
export const percent = known((value) => `${fixed(100 * value, 0)}%`);
export const rating = known((value) => fixed(value, 0));
export const money = known((value) => fixed(value, value >= 1 ? 2 : 4));
export const points = known(
  (value) => `${value < -0.0005 ? "−" : "+"}${fixed(Math.abs(100 * value), 1)}`,
);
export const seconds = known((value) =>
  value < 1 ? `${Math.round(1000 * value)} ms` : `${value.toFixed(1)} s`,
);

export const clock = known((value) => {
  const whole = Math.floor(value + 1e-6);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
});

export const span = known((value) => {
  if (value < 90) return `${Math.max(0, Math.round(value))} s`;
  if (value < 5400) return `${Math.round(value / 60)} min`;
  return value < 129600 ? `${Math.round(value / 3600)} h` : `${Math.round(value / 86400)} days`;
});

export const date = known((value) =>
  new Date(1000 * value).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
);

export const counted = (number, noun, plural = `${noun}s`) =>
  `${count(number)} ${number === 1 ? noun : plural}`;
export const words = (name) => String(name).replaceAll("_", " ");
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const joined = (...parts) =>
  parts.filter((part) => part != null && part !== "" && part !== false).join(" · ");

/** A plan's value on one line. */
export function plain(value) {
  if (Array.isArray(value)) return value.length ? value.map(plain).join(", ") : "none";
  if (value === null || typeof value !== "object") return String(value);
  return Object.entries(value)
    .map(([name, part]) => `${name} ${plain(part)}`)
    .join(", ");
}

export const plainField = ([name, value]) => `${name} ${plain(value)}`.trim();
