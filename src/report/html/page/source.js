// source.js: the selected function's lines, with their figures.

/** @param {SourceLine} line */
function costOfLine([, , , values]) {
    return values?.[choice.metric] ?? 0;
}

/** @param {SourceLine} line @param {number} greatest */
function sourceRow(line, greatest) {
    const [number, text, count] = line, cost = costOfLine(line);
    const row = element("tr", count === 0 && !cost ? {class: "unused"} : {},
        element("td", {class: "number"}, cost ? grouped(cost) : ""),
        element("td", {class: "number"}, typeof count === "number" ? grouped(count) : ""),
        element("td", {class: "number quiet"}, String(number)), element("td", {class: "code"}, text));
    return cost ? heated(row, cost, greatest) : row;
}

/** @param {Excerpt} excerpt @param {number} greatest */
function sourceTable({path, problem, lines}, greatest) {
    const body = element("tbody");
    lines.forEach((line, index) => {
        if (!problem && index && line[0] !== lines[index - 1][0] + 1)
            body.append(element("tr", {class: "gap"}, element("td", {colspan: 4})));
        body.append(sourceRow(line, greatest));
    });
    const headings = [chosenMetric().name, "count", "line"].map((title) =>
        element("th", {scope: "col", class: "number"}, title));
    return element("div", {class: "source"}, element("h3", {}, path),
        problem ? element("p", {class: "notice"}, `This file ${problem}.`) : "",
        element("table", {}, element("thead", {}, element("tr", {}, ...headings, element("td"))), body));
}

/** @param {HTMLElement} panel @param {Func} func */
function drawSource(panel, {source}) {
    if (!source?.length) {
        panel.replaceChildren(remark(source ? "This function has no line information. Build it with -g."
                                            : LEFT_OUT));
        return;
    }
    const greatest = greatestOf(source.flatMap(({lines}) => lines.map(costOfLine)));
    panel.replaceChildren(element("div", {class: "scroller", tabindex: 0, role: "group", "aria-label": "Source"},
        ...source.map((excerpt) => sourceTable(excerpt, greatest))));
    if (!chosenMetric().hasLines)
        panel.append(remark("This figure is known only for the whole function. For lines, run with -t count."));
}
