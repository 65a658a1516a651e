// The shapes that view.rs, table.rs and jobs.rs write. This file is only for the type checker.

/** @typedef {"plain" | "good" | "warning" | "bad"} Tone */
/** @typedef {"ns" | "bytes" | "count" | "share" | "rate" | "cores" | "threads"} Unit */

/**
 * @typedef {object} Page
 * @property {string} command
 * @property {string} outcome
 * @property {Tone} tone
 * @property {number} start_unix_ms
 * @property {string} place
 * @property {Section[]} sections
 */

/** @typedef {{id: string, title: string, blocks: Block[]}} Section */
/** @typedef {{title: string, note: string} & Body} Block */
/** @typedef {Findings | Facts | Tiles | Split | Histogram | Data | Table | Bars | Flame | HeatMap} Body */

/** @typedef {{id: string, title: string, stake: string, evidence: string, place: string, advice: string, section: string}} Card */
/** @typedef {{type: "findings", findings: Card[]}} Findings */
/** @typedef {{type: "facts", facts: {label: string, text: string, tone: Tone, section?: string}[]}} Facts */
/** @typedef {{type: "tiles", tiles: {label: string, value: string, note: string}[]}} Tiles */
/** @typedef {{label: string, text: string, share: number}} Part */
/** @typedef {{type: "split", parts: (Part & {color: string, meaning: string})[]}} Split */
/** @typedef {{type: "histogram", parts: Part[]}} Histogram */
/** @typedef {{type: "data", text: string}} Data */

/** Each place has a short label for the axis and a name for the readout. @typedef {{title: string, labels: string[], names: string[]}} Axis */
/** @typedef {{label: string, color: string, values: (number | null)[]}} Series */
/** @typedef {{type: "bars", x: Axis, unit: Unit, series: Series[], is_small: boolean}} Bars */
/** A box is its label, the earlier box that it is under, its samples and its own. @typedef {[number, number | null, number, number]} FlameBox */
/** @typedef {{type: "flame", labels: {name: string, place: string, color: string}[], boxes: FlameBox[], period: number, unit: Unit, quantity: string}} Flame */
/** Its values go row by row. @typedef {{label: string, unit: Unit, values: (number | null)[]}} Layer */
/** @typedef {{type: "map", x: Axis, y: Axis, square: boolean, layers: Layer[]}} HeatMap */

/** Text, then what it sorts by, then where a span ends. Null was not measured. @typedef {null | string | [string, number] | [string, number, number]} Cell */
/** @typedef {{title: string, hint?: string, kind: "text" | "prose" | "number" | "bar" | "change" | "span"}} Column */
/**
 * @typedef {object} Row
 * @property {string} key
 * @property {string} name
 * @property {Cell[]} cells
 * @property {string} [aside]
 * @property {number} [parent] The index of an earlier row.
 * @property {boolean} [open]
 * @property {Block[]} [details]
 * @property {string} [link]
 */
/** @typedef {{type: "table", subject: string, columns: Column[], rows: Row[], cut?: string}} Table */

/**
 * @typedef {object} JobRow
 * @property {string} id
 * @property {"running" | "saved"} state
 * @property {string} command
 * @property {string} outcome
 * @property {number} start_unix_ns
 * @property {number} wall_ns
 * @property {number | null} cpu_ns
 * @property {number} processes
 * @property {number} ranks
 */

export {};
