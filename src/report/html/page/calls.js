// calls.js: the selected function between its callers and its callees.
//
// The style sheet places the boxes, side by side or one above another; the arrows are then fitted to them.

const MOST_NEIGHBOURS = 10;

/** @typedef {{box: HTMLElement, weight: number}} Neighbour */

/** @param {Call} call */
function weightOfCall([, , count, inclusive]) {
    return chosenMetric().hasContexts ? inclusive[choice.metric] : count;
}

/** @param {Call} call @param {number} id the function at its other end @returns {Neighbour} */
function neighbour(call, id) {
    const {name, module} = profile.functions[id], [, , count, inclusive] = call;
    const box = element("a", {class: "box", href: linkTo(id), title: `${name} in ${moduleNames[module]}`},
        element("b", {}, name), element("span", {}, count ? quantity(count, "call") : ""),
        element("span", {}, inclusive[choice.metric] ? describeCost(inclusive[choice.metric]) : ""));
    return {box, weight: weightOfCall(call)};
}

/** From the side of one box to that of another, or round their left if they are stacked. */
function curveBetween(/** @type {HTMLElement} */ from, /** @type {HTMLElement} */ to) {
    const right = from.offsetLeft + from.offsetWidth, end = to.offsetLeft - ARROWHEAD;
    const [y1, y2] = [from, to].map((box) => box.offsetTop + box.offsetHeight / 2);
    if (right < end)
        return `M${right},${y1}C${(right + end) / 2},${y1} ${(right + end) / 2},${y2} ${end},${y2}`;
    const spine = Math.min(from.offsetLeft, to.offsetLeft) + 14;
    return from.offsetLeft > to.offsetLeft
        ? `M${from.offsetLeft},${y1}Q${spine},${y1} ${spine},${y1 + 14}V${to.offsetTop - ARROWHEAD}`
        : `M${spine},${from.offsetTop + from.offsetHeight}V${y2 - 12}Q${spine},${y2} ${end},${y2}`;
}

/** @param {HTMLElement} panel @param {Func} func @param {number} most how many neighbours to show on each side */
function drawCalls(panel, func, most = MOST_NEIGHBOURS) {
    /** @type {(title: string, near: 0 | 1, far: 0 | 1) => {column: HTMLElement, shown: Neighbour[]}} */
    const side = (title, near, far) => {
        const calls = profile.calls.filter((call) => call[near] === choice.func);
        calls.sort((a, b) => weightOfCall(b) - weightOfCall(a));
        const shown = calls.slice(0, most).map((call) => neighbour(call, call[far]));
        const column = element("div", {class: "side", role: "group", "aria-label": title},
            element("h3", {}, `${title} (${grouped(calls.length)})`), ...shown.map(({box}) => box));
        if (calls.length > most)
            column.append(button("Show more", () => drawCalls(panel, func, 4 * most)));
        return {column, shown};
    };
    const callers = side("Callers", 1, 0), callees = side("Callees", 0, 1);
    const centre = element("div", {class: "box centre", title: func.name}, element("b", {}, func.name),
        element("span", {}, func.calls ? quantity(func.calls, "call") : ""));
    const arrows = drawing({"aria-hidden": "true"});
    panel.replaceChildren(element("div", {class: "scroller"},
        element("div", {class: "calls"}, arrows, callers.column, centre, callees.column)));
    if (!profile.callStacks.length)
        panel.append(remark("Direct calls only. For calls through pointers and inclusive costs, run with -t calls."));

    const greatest = greatestOf([...callers.shown, ...callees.shown].map(({weight}) => weight));
    arrows.append(...callers.shown.map(({box, weight}) => arrow(curveBetween(box, centre), weight, greatest)),
        ...callees.shown.map(({box, weight}) => arrow(curveBetween(centre, box), weight, greatest)));
}
