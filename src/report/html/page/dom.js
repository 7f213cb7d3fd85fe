// dom.js: making elements, and spelling numbers. Strings only ever become text nodes or attribute values.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes))
        node.setAttribute(name, String(value));
    node.append(...children);
    return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function element(tag, attributes = {}, ...children) {
    return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function shape(tag, attributes = {}, ...children) {
    return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} label @param {() => void} action @param {Attributes} attributes */
function button(label, action, attributes = {}) {
    const made = element("button", {type: "button", ...attributes}, label);
    made.addEventListener("click", action);
    return made;
}

const LEFT_OUT = "This page has details only for the costliest functions. Make one for this with --function.";

/** @param {string} text */
function remark(text) {
    return element("p", {class: "remark quiet"}, text);
}

/**
 * Tints an element. The root keeps lukewarm code apart from cold.
 * @template {HTMLElement | SVGElement} T
 * @param {T} node
 * @param {number} value
 * @param {number} greatest
 */
function heated(node, value, greatest) {
    node.style.setProperty("--heat", String(greatest ? Math.sqrt(value / greatest) : 0));
    node.classList.add("heated");
    return node;
}

/**
 * A line with an arrowhead, the thicker the more often it was taken.
 * @param {string} path
 * @param {number} count
 * @param {number} greatest
 */
function arrow(path, count, greatest) {
    const width = count ? 1 + 3 * Math.sqrt(count / greatest) : 1;
    const kind = count ? "arrow" : "arrow unused";
    return shape("path", {d: path, class: kind, "stroke-width": width, "marker-end": "url(#arrowhead)"});
}

const ARROWHEAD = 8; // how far it reaches past the end of its line

/**
 * A picture that can hold arrows.
 * @param {Attributes} attributes
 */
function drawing(attributes) {
    const head = shape("marker", {id: "arrowhead", markerUnits: "userSpaceOnUse", orient: "auto", overflow: "visible"},
        shape("path", {d: `M-1,-5L${ARROWHEAD},0L-1,5Z`}));
    return shape("svg", attributes, head);
}

/**
 * Makes one of a group the stop for the Tab key; arrow keys then move within the group.
 * @param {Element} group
 * @param {Element | null | undefined} member
 */
function moveFocus(group, member) {
    if (!(member instanceof HTMLElement))
        return;
    group.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
    member.tabIndex = 0;
    member.focus();
}

/** @param {number[]} values */
function greatestOf(values) {
    return values.reduce((greatest, value) => Math.max(greatest, value), 0);
}

const numberFormat = new Intl.NumberFormat("en-US");

/** @param {number} value */
function grouped(value) {
    return numberFormat.format(value);
}

/** @param {number} count @param {string} noun */
function quantity(count, noun) {
    return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} value @param {number} total */
function percentage(value, total) {
    const share = total ? 100 * value / total : 0;
    return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

/**
 * A figure of the chosen metric, with its name and share.
 * @param {number} value
 */
function describeCost(value) {
    const {name, total, addsUp} = chosenMetric();
    return `${grouped(value)} ${name}${addsUp ? ` (${percentage(value, total)})` : ""}`;
}
