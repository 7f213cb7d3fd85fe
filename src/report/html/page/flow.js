// flow.js: the selected function's control-flow graph, coloured by how often each block ran.

const CHARACTER_WIDTH = 7.25, LINE_HEIGHT = 16, BLOCK_PADDING = 7, LONGEST_INSTRUCTION = 56, LOOP_REACH = 26;

const flowOptions = {showsCode: true, fits: false};

/** @param {Block} block */
function blockText({title, count, length, code}) {
    const heading = `${title}  ×${grouped(count)}`;
    if (!flowOptions.showsCode || !code.length)
        return length ? [heading, quantity(length, "instruction")] : [heading];
    return [heading, ...code.map((text) =>
        text.length > LONGEST_INSTRUCTION ? `${text.slice(0, LONGEST_INSTRUCTION - 1)}…` : text)];
}

/** @param {Block} block @param {string[]} text @param {Spot} spot @param {number} greatest */
function blockShape({count, code}, text, {x, y, width, height}, greatest) {
    const lines = text.map((line, index) =>
        shape("text", {x: BLOCK_PADDING, y: BLOCK_PADDING + LINE_HEIGHT * (index + 0.75)}, line));
    return shape("g", {class: count ? "block" : "block unused", transform: `translate(${x - width / 2},${y})`},
        shape("title", {}, [text[0], ...code].join("\n")),
        heated(shape("rect", {width, height, rx: 4}), count, greatest), ...lines);
}

/** @param {Point[]} route from the top down @param {boolean} pointsUp */
function pathAlong(route, pointsUp) {
    const points = pointsUp ? [...route].reverse() : route;
    points[points.length - 1][1] += pointsUp ? ARROWHEAD : -ARROWHEAD;
    return points.map(([x, y], index) => {
        if (!index)
            return `M${x},${y}`;
        const [lastX, lastY] = points[index - 1], middle = (lastY + y) / 2;
        return `C${lastX},${middle} ${x},${middle} ${x},${y}`;
    }).join("");
}

/** @param {Spot} spot */
function pathRound({x, y, width, height}) {
    const right = x + width / 2, middle = y + height / 2, far = right + LOOP_REACH;
    return `M${right},${middle + 9}C${far},${middle + 14} ${far},${middle - 9} ${right + ARROWHEAD},${middle - 9}`;
}

/** @param {Flow} flow */
function flowPicture({blocks, edges}) {
    const texts = blocks.map(blockText);
    const {nodes, routes, width, height} = layOut(texts.map((text) => ({
        width: 2 * BLOCK_PADDING + CHARACTER_WIDTH * greatestOf(text.map((line) => line.length)),
        height: 2 * BLOCK_PADDING + LINE_HEIGHT * text.length,
    })), edges);
    const greatest = greatestOf(blocks.map(({count}) => count));
    const picture = drawing({width, height, viewBox: `0 0 ${width} ${height}`, class: flowOptions.fits ? "fit" : ""});
    edges.forEach(([from, to, count], index) => {
        const pointsUp = nodes[from].layer >= nodes[to].layer;
        const line = arrow(from === to ? pathRound(nodes[from]) : pathAlong(routes[index], pointsUp), count, greatest);
        line.classList.toggle("back", pointsUp);
        line.append(shape("title", {}, `${blocks[from].title} to ${blocks[to].title}: ${quantity(count, "time")}`));
        picture.append(line);
    });
    picture.append(...blocks.map((block, id) => blockShape(block, texts[id], nodes[id], greatest)));
    return {picture, hottest: nodes[blocks.findIndex(({count}) => count === greatest)]};
}

/** @param {HTMLElement} panel @param {Func} func */
function drawFlow(panel, {flow}) {
    if (!flow) {
        panel.replaceChildren(remark(flow === null ? "Its blocks were not counted. Run with -t count." : LEFT_OUT));
        return;
    }
    const view = element("div", {class: "scroller flow", tabindex: 0, role: "group", "aria-label": "Blocks"});
    const redraw = () => {
        const {picture, hottest} = flowPicture(flow);
        view.replaceChildren(picture);
        view.scrollTo(hottest.x - view.clientWidth / 2, flowOptions.fits ? 0 : hottest.y - view.clientHeight / 3);
    };
    /** @type {(label: string, option: keyof typeof flowOptions) => HTMLElement} */
    const toggle = (label, option) => {
        const box = Object.assign(element("input", {type: "checkbox"}), {checked: flowOptions[option]});
        box.addEventListener("change", () => {
            flowOptions[option] = box.checked;
            redraw();
        });
        return element("label", {}, box, label);
    };
    const hasCode = flow.blocks.some(({code}) => code.length);
    panel.replaceChildren(
        element("div", {class: "bar"}, hasCode ? toggle("Disassembly", "showsCode") : "", toggle("Fit width", "fits")),
        view, remark("The stronger its colour, the more often a block ran. What is dashed never ran; blue arrows loop." +
            (flow.leftOut ? ` Left out: ${quantity(flow.leftOut, "colder block")}.` : "") +
            (hasCode ? "" : " There is no disassembly, as the file that ran is not at hand.")));
    redraw();
}
