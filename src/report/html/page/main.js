// main.js: fills in the page, and redraws the parts that a choice affects.

const TABS = new Map([
    ["calls", {title: "Call graph", draw: drawCalls}],
    ["source", {title: "Source", draw: drawSource}],
    ["flow", {title: "Control flow", draw: drawFlow}],
]);

function drawSelected() {
    const func = profile.functions[choice.func];
    const facts = [`${describeCost(func.self[choice.metric])} of its own`,
        ...chosenMetric().hasContexts ? [`${describeCost(func.inclusive[choice.metric])} with its callees`] : [],
        `${profile.modules[func.module]} at ${func.address}`];
    byId("selected-name").textContent = byId("selected-name").title = func.name;
    byId("selected-facts").textContent = facts.join(" · ");
    for (const tab of byId("tabs").children)
        tab.setAttribute("aria-selected", String(tab.id === `${choice.tab}-tab`));
    byId("panel").setAttribute("aria-labelledby", `${choice.tab}-tab`);
    TABS.get(choice.tab)?.draw(byId("panel"), func);
}

function selectFromAddress() {
    const id = Number(location.hash.slice(1)), wasInPanel = byId("panel").contains(document.activeElement);
    choice.func = id in profile.functions ? id : 0;
    markSelectedRow();
    drawSelected();
    if (wasInPanel)
        byId("selected-name").focus();
}

function drawMetric() {
    drawFunctions();
    buildFrames();
    drawFlame();
    selectFromAddress();
}

function setUpTabs() {
    const tabs = [...TABS].map(([name, {title}], index) => button(title, () => {
        choice.tab = name;
        moveFocus(byId("tabs"), tabs[index]);
        drawSelected();
    }, {id: `${name}-tab`, role: "tab", tabindex: index ? -1 : 0}));
    tabs.forEach((tab, index) => tab.addEventListener("keydown", ({key}) => {
        const step = {ArrowRight: 1, ArrowLeft: -1}[key];
        if (step)
            tabs.at((index + step) % tabs.length)?.click();
    }));
    byId("tabs").append(...tabs);
}

/** @param {Metric} metric @param {number} index */
function metricChoice({name, total}, index) {
    const radio = Object.assign(element("input", {type: "radio", name: "metric"}), {checked: index === choice.metric});
    radio.addEventListener("change", () => {
        choice.metric = index;
        drawMetric();
    });
    return element("label", {}, radio, element("b", {}, grouped(total)), element("span", {}, name));
}

function setUpSearch() {
    const field = /** @type {HTMLInputElement} */ (byId("search"));
    field.addEventListener("input", () => {
        choice.search = field.value.trim().toLowerCase();
        functionTable.setRows(matchingFunctions());
        drawFlame();
    });
    document.addEventListener("keydown", (event) => {
        if (event.key === "/" && event.target !== field) {
            event.preventDefault();
            field.select();
        }
    });
}

/**
 * On a narrow screen the selected function is below the table, and may be out of sight.
 * @param {Event} event
 */
function revealSelected({target}) {
    if (target instanceof HTMLAnchorElement)
        byId("selected-name").scrollIntoView({block: "nearest"});
}

function redrawOnResize() {
    let width = innerWidth;
    addEventListener("resize", () => {
        if (width === innerWidth)
            return;
        width = innerWidth;
        drawFlame();
        drawSelected();
    });
}

function fillSurroundings() {
    const {command, processor, profileCount} = profile;
    document.title = `${command} · Inlay report`;
    byId("command").textContent = byId("command").title = command;
    byId("origin").textContent = [processor, profileCount > 1 && quantity(profileCount, "profile")]
        .filter(Boolean).join(" · ");
    byId("metrics").append(...profile.metrics.map(metricChoice));
    byId("notes").append(...profile.notes.map((note) => element("li", {}, note)));
    byId("omissions").append(...profile.omissions.map((note) => element("li", {}, note)));
    byId("tables").append(...profile.tables.map(extraTable));
}

function start() {
    fillSurroundings();
    if (!profile.listedCount) {
        ["flame-section", "functions-section", "selected"].forEach((id) => byId(id).remove());
        byId("tables").before(remark("There are no figures for any function."));
        return;
    }
    setUpFunctions();
    setUpTabs();
    setUpSearch();
    drawMetric();
    byId("functions").addEventListener("click", revealSelected);
    addEventListener("hashchange", selectFromAddress);
    redrawOnResize();
}

start();
