// Numbers for axes and readouts, written as units.rs writes those of the tables.

/** @import { Unit } from "./types.js" */

/** @param {number} value */
function threeDigits(value) {
  return value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

/**
 * @param {number} number
 * @param {number} step
 * @param {string[]} units
 */
function scaled(number, step, units) {
  let index = 0;
  for (; number >= 999.5 && index + 1 < units.length; index++) number /= step;
  return `${index === 0 ? Math.round(number) : threeDigits(number)} ${units[index]}`;
}

/** @param {number} ns */
function duration(ns) {
  const seconds = Math.round(ns / 1e9);
  if (seconds < 100) return ns === 0 ? "0 s" : scaled(ns, 1000, ["ns", "us", "ms", "s"]);
  const [whole, large, small] =
    seconds < 3600 ? [seconds, "m", "s"] : [Math.round(seconds / 60), "h", "m"];
  return `${Math.floor(whole / 60)}${large} ${String(whole % 60).padStart(2, "0")}${small}`;
}

/** @param {number} number */
function count(number) {
  if (number >= 1e6) return scaled(number, 1000, ["", "k", "M", "G", "T", "P", "E"]);
  return Number.isInteger(number) || number >= 100
    ? Math.round(number).toLocaleString("en")
    : threeDigits(number);
}

/** @param {number} share */
function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share >= 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

/**
 * @param {number | null} value
 * @param {Unit} unit
 * @returns {string}
 */
export function inUnit(value, unit) {
  if (value === null) return "not measured";
  if (unit === "bytes") return scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]);
  if (unit === "rate") return `${inUnit(value, "bytes")}/s`;
  if (unit === "cores" || unit === "threads") return count(value / 1000);
  return { ns: duration, count, share: percent }[unit](value);
}

/** @param {number} unixMs */
export function localTime(unixMs) {
  return new Date(unixMs).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

/** A share as a CSS length. @param {number} share */
export function extent(share) {
  return `${(100 * Math.min(1, share || 0)).toFixed(2)}%`;
}

/** @param {(number | null)[]} values */
export function greatest(values) {
  let most = 0;
  for (const value of values) most = Math.max(most, value ?? 0);
  return most;
}
