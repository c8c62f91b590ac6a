// Numbers as people read them.

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const GROUPED = new Intl.NumberFormat("en");

export const count = (value) => GROUPED.format(value);
export const compact = (value) => COMPACT.format(value);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const rounded = (value, digits = 3) => Number(value.toPrecision(digits));

/** A short form, for ticks and labels. */
export function brief(value) {
  if (typeof value !== "number") return String(value ?? "unset");
  const size = Math.abs(value);
  const tiny = size > 0 && size < 1e-3;
  const text = size >= 1e4 ? compact(value) : String(rounded(value, 4));
  return (tiny ? rounded(value, 2).toExponential() : text).replace("-", "−");
}

export function powerOfTen(exponent) {
  if (exponent >= -2) return brief(10 ** exponent);
  return `10⁻${[...String(-exponent)].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit]).join("")}`;
}

/** The least step of 1, 2 or 5 times a power of ten that is at least this large. */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least * (1 - 1e-9));
}

/** The `scale` for a column of opinions with this lowest and highest. From 0 to 1 it needs none. */
export function scaleText([, low = 0, high = 1] = []) {
  return low >= 0 && high <= 1 ? "" : `${low},${high}`;
}
