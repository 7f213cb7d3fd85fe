// flame.js: the flame graph, with callers above callees. Without contexts it shows modules and their functions.
//
// Only frames that are wide enough to see are made, so the cost of drawing does not depend on the profile's size.

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {number} func -1 for the root and for a module
 * @property {number} module -1 for the root
 * @property {number[]} values inclusive
 * @property {Frame | null} parent
 * @property {Frame[]} children
 */

const FRAME_HEIGHT = 22, NARROWEST_FRAME = 3, NARROWEST_LABEL = 28, DEEPEST_ROW = 200, MOST_ANCESTORS = 8;

/** @type {Frame} */
let rootFrame;
/** @type {Frame} */
let zoomedFrame;

/** Makes the tree that suits the chosen metric. */
function buildFrames() {
    const totals = profile.metrics.map(({total}) => total);
    rootFrame = zoomedFrame = {name: "all", func: -1, module: -1, values: totals, parent: null, children: []};
    /** @type {Frame[]} */
    const frames = [];
    const stacks = chosenMetric().hasContexts ? profile.callStacks : profile.moduleStacks;
    for (const [above, func, isModule, values] of stacks) {
        const {name, module} = profile.functions[func], parent = frames[above] ?? rootFrame;
        const identity = isModule ? {name: moduleNames[module], func: -1} : {name, func};
        frames.push({...identity, module, values, parent, children: []});
        parent.children.push(frames[frames.length - 1]);
    }
}

/**
 * The frames that are drawn.
 * @type {Map<Frame, HTMLElement>}
 */
const frameButtons = new Map();

/** @param {Frame} frame */
function describeFrame(frame) {
    const module = frame.func < 0 ? "" : ` in ${moduleNames[frame.module]}`;
    return `${describeCost(frame.values[choice.metric])}: ${frame.name}${module}`;
}

/** @param {Frame} frame */
function zoomTo(frame) {
    zoomedFrame = frame;
    if (frame.func >= 0)
        location.hash = linkTo(frame.func);
    drawFlame();
    moveFocus(byId("flame"), frameButtons.get(frame));
}

/** @param {KeyboardEvent} event @param {Frame} frame */
function stepThroughFrames(event, frame) {
    const siblings = frame.parent?.children.filter((sibling) => frameButtons.has(sibling)) ?? [];
    const at = siblings.indexOf(frame);
    const neighbours = new Map([["ArrowUp", frame.parent], ["ArrowDown", frame.children[0]],
        ["ArrowLeft", siblings[at - 1]], ["ArrowRight", siblings[at + 1]]]);
    if (event.key === "Escape")
        zoomTo(rootFrame);
    if (neighbours.has(event.key)) {
        event.preventDefault();
        moveFocus(byId("flame"), frameButtons.get(neighbours.get(event.key) ?? frame));
    }
}

/** @param {HTMLElement} node @param {number} row @param {number} left @param {number} width in pixels */
function placeInFlame(node, row, left, width) {
    Object.assign(node.style, {top: `${row * FRAME_HEIGHT}px`, left: `${left}px`, width: `${width}px`});
    byId("flame").append(node);
}

/** @param {Frame} frame @param {number} row @param {number} left @param {number} width */
function placeFrame(frame, row, left, width) {
    const description = describeFrame(frame);
    const made = button(width < NARROWEST_LABEL ? "" : frame.name, () => zoomTo(frame),
        {title: description, "aria-label": description, tabindex: frame === zoomedFrame ? 0 : -1});
    placeInFlame(made, row, left, width);
    made.style.setProperty("--hue", String(30 + 137.5 * frame.module));
    made.classList.toggle("root", frame === rootFrame);
    made.classList.toggle("dim", Boolean(choice.search) && !(frame.func >= 0 && matchesSearch(frame.func)));
    made.addEventListener("keydown", (event) => stepThroughFrames(event, frame));
    for (const name of ["focus", "pointerenter"])
        made.addEventListener(name, () => byId("flame-status").textContent = description);
    frameButtons.set(frame, made);
}

/**
 * Gives the number of rows in use. Peaks can sum to more than their parent's, and then share its width.
 * @param {Frame} frame @param {number} row @param {number} left @param {number} width
 * @returns {number}
 */
function placeTree(frame, row, left, width) {
    placeFrame(frame, row, left, width);
    const {metric} = choice;
    const sum = frame.children.reduce((sum, child) => sum + child.values[metric], 0);
    const scale = width / Math.max(frame.values[metric], sum, 1);
    const end = left + sum * scale;
    let rows = row + 1, placed = 0;
    for (const child of frame.children.sort((a, b) => b.values[metric] - a.values[metric])) {
        const childWidth = child.values[metric] * scale;
        if (childWidth < NARROWEST_FRAME || row === DEEPEST_ROW)
            break;
        rows = Math.max(rows, placeTree(child, row + 1, left, childWidth));
        left += childWidth;
        placed++;
    }
    if (end - left < NARROWEST_FRAME)
        return rows;
    // Without this, they would look like the frame's own cost.
    const rest = `${grouped(frame.children.length - placed)} more`;
    placeInFlame(element("span", {title: `${rest}; zoom in to see them`}, end - left < 3 * NARROWEST_LABEL ? "" : rest),
        row + 1, left, end - left);
    return Math.max(rows, row + 2);
}

function drawFlame() {
    const holder = byId("flame"), width = holder.clientWidth, ancestors = [];
    for (let frame = zoomedFrame.parent; frame; frame = frame.parent)
        if (ancestors.length < MOST_ANCESTORS || frame === rootFrame)
            ancestors.unshift(frame);
    frameButtons.clear();
    holder.replaceChildren();
    ancestors.forEach((frame, row) => placeFrame(frame, row, 0, width));
    holder.style.height = `${FRAME_HEIGHT * placeTree(zoomedFrame, ancestors.length, 0, width)}px`;
    byId("flame-status").textContent = chosenMetric().hasContexts
        ? "Callers are above their callees. Choose a frame to zoom in, and the top one to zoom out."
        : "Modules and their functions. For call stacks, run with -t calls.";
}
