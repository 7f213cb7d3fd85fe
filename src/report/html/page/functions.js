// functions.js: the table of functions. A row is a function's index.

/** @type {SortableTable<number>} */
let functionTable;

/** @param {number} value @param {number} total */
function shareBar(value, total) {
    const bar = element("span", {class: "share"}, percentage(value, total));
    bar.style.setProperty("--share", `${total ? 100 * value / total : 0}%`);
    return bar;
}

/**
 * The chosen metric comes first, so that it is in sight on a narrow screen.
 * @returns {Column<number>[]}
 */
function functionColumns() {
    const {functions, metrics} = profile, chosen = choice.metric, {total, addsUp, hasContexts} = chosenMetric();
    /** @type {(metric: number) => Column<number>} */
    const self = (metric) => ({title: metrics[metric].name, kind: "number", value: (id) => functions[id].self[metric]});
    /** @type {Column<number>[]} */
    const columns = [{
        title: "function",
        kind: "name",
        value: (id) => functions[id].name,
        show: (id) => element("a", {href: linkTo(id), tabindex: -1}, functions[id].name),
    }, self(chosen)];
    if (addsUp)
        columns.push({...self(chosen), title: "share", show: (id) => shareBar(functions[id].self[chosen], total)});
    if (hasContexts)
        columns.push({title: "inclusive", kind: "number", value: (id) => functions[id].inclusive[chosen]});
    columns.push(...[...metrics.keys()].filter((metric) => metric !== chosen).map(self));
    if (!metrics.some(({name}) => name === "calls") && functions.some(({calls}) => calls))
        columns.push({title: "calls", kind: "number", value: (id) => functions[id].calls});
    return [...columns, {title: "module", kind: "text", value: (id) => moduleNames[functions[id].module]}];
}

function matchingFunctions() {
    return [...Array(profile.listedCount).keys()].filter(matchesSearch);
}

/** Marks the selected function's row, and makes it, or else the first, the stop for the Tab key. */
function markSelectedRow() {
    const links = [...byId("functions").querySelectorAll("a")];
    const selected = links.find((link) => link.hash === linkTo(choice.func));
    for (const link of links) {
        link.setAttribute("aria-current", String(link === selected));
        link.tabIndex = link === (selected ?? links[0]) ? 0 : -1;
    }
}

/** @param {KeyboardEvent} event */
function stepThroughRows(event) {
    const links = [...byId("functions").querySelectorAll("a")];
    const at = links.findIndex((link) => link === event.target);
    const next = {ArrowDown: at + 1, ArrowUp: at - 1}[event.key];
    if (next === undefined)
        return;
    event.preventDefault();
    moveFocus(byId("functions"), links[next]);
}

function drawFunctions() {
    functionTable = new SortableTable(byId("functions"), functionColumns(), matchingFunctions(), 1);
}

function setUpFunctions() {
    byId("functions").addEventListener("rows", markSelectedRow);
    byId("functions-section").addEventListener("keydown", stepThroughRows);
}
