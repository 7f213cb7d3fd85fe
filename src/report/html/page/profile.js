// profile.js: the data that `inlay` appends to the page, and what the reader has chosen to see of it.
//
// The files of this folder are joined into one script, in the order that html.mk gives.

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {number} total
 * @property {boolean} addsUp false for a peak
 * @property {boolean} hasContexts
 * @property {boolean} hasLines false if it is known only for whole functions
 *
 * @typedef {object} Func
 * @property {string} name
 * @property {number} module an index in `modules`
 * @property {string} address
 * @property {number} calls
 * @property {number[]} self a figure for each metric, as in all such arrays
 * @property {number[]} inclusive
 * @property {Flow | null} [flow] this and the source are left out for cold functions; null if flow was not counted
 * @property {Excerpt[]} [source]
 *
 * @typedef {object} Flow
 * @property {Block[]} blocks
 * @property {FlowEdge[]} edges
 * @property {number} leftOut how many colder blocks there are
 *
 * @typedef {object} Block
 * @property {string} title its address, or what it stands for
 * @property {number} count
 * @property {number} length in instructions
 * @property {string[]} code its disassembly; empty if there is none
 *
 * @typedef {[from: number, to: number, count: number]} FlowEdge
 *
 * @typedef {object} Excerpt
 * @property {string} path
 * @property {string} problem why there is no text, or ""
 * @property {SourceLine[]} lines
 *
 * @typedef {[number: number, text: string, count?: number | null, values?: number[]]} SourceLine
 * @typedef {[caller: number, callee: number, count: number, inclusive: number[]]} Call
 * @typedef {[parent: number, func: number, isModule: boolean, inclusive: number[]]} Stack a root's parent is -1
 *
 * @typedef {object} ExtraTable
 * @property {string} title
 * @property {string} summary
 * @property {{name: string, isNumber: boolean}[]} columns
 * @property {(string | number | null)[][]} rows
 *
 * @typedef {object} Profile
 * @property {string} command
 * @property {string} processor
 * @property {number} profileCount
 * @property {Metric[]} metrics
 * @property {string[]} modules
 * @property {Func[]} functions
 * @property {number} listedCount the table has this many; the rest are only their callers and callees
 * @property {Call[]} calls
 * @property {Stack[]} moduleStacks each after its parent
 * @property {Stack[]} callStacks
 * @property {ExtraTable[]} tables
 * @property {string[]} notes
 * @property {string[]} omissions
 */

/** @type {Profile} */
const profile = JSON.parse(document.getElementById("profile")?.textContent ?? "");

const moduleNames = profile.modules.map((path) => path.slice(path.lastIndexOf("/") + 1));

/** The indices of the chosen metric and function, the open tab, and the search text in lower case. */
const choice = {metric: 0, func: 0, tab: "calls", search: ""};

function chosenMetric() {
    return profile.metrics[choice.metric];
}

/** @param {number} id */
function matchesSearch(id) {
    const func = profile.functions[id];
    return func.name.toLowerCase().includes(choice.search) ||
        moduleNames[func.module].toLowerCase().includes(choice.search);
}

/**
 * Selection goes through the address's fragment, so the browser's history follows it.
 * @param {number} id
 */
function linkTo(id) {
    return `#${id}`;
}
