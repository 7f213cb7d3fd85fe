// layout.js: places a directed graph in layers, so that edges point down unless they close a loop.
//
// An edge that spans layers gets a narrow stand-in in each, which keeps a lane free for it. Nodes are then ordered, and
// placed, near the mean of their neighbours.

/**
 * @typedef {object} Spot a node, or a stand-in
 * @property {number} width
 * @property {number} height
 * @property {number} layer
 * @property {number} x its centre
 * @property {number} y its top
 * @property {Link[]} above
 * @property {Link[]} below
 *
 * @typedef {{spot: Spot, lane: Spot[]}} Link to a spot in the next layer
 * @typedef {[x: number, y: number]} Point
 */

const LAYER_GAP = 44, SPOT_GAP = 14, PICTURE_MARGIN = 36, SWEEPS = 4;

/** @param {number} width @param {number} height @param {number} layer @returns {Spot} */
function newSpot(width, height, layer) {
    return {width, height, layer, x: 0, y: 0, above: [], below: []};
}

/**
 * Each node goes below all that lead to it in a depth-first search.
 * @param {Spot[]} nodes
 * @param {FlowEdge[]} edges
 */
function assignLayers(nodes, edges) {
    const successors = nodes.map((_, id) => edges.filter(([from]) => from === id).map(([, to]) => to));
    const seen = new Set(), /** @type {number[]} */ order = [];
    const visit = (/** @type {number} */ id) => {
        if (seen.has(id))
            return;
        seen.add(id);
        successors[id].forEach(visit);
        order.unshift(id);
    };
    nodes.forEach((_, id) => visit(id));
    order.forEach((from, position) => {
        for (const to of successors[from])
            if (order.indexOf(to) > position)
                nodes[to].layer = Math.max(nodes[to].layer, nodes[from].layer + 1);
    });
}

/**
 * The spots that an edge passes, from the top down.
 * @param {Spot[][]} layers
 * @param {Spot} a
 * @param {Spot} b
 */
function addLane(layers, a, b) {
    if (a === b)
        return [a];
    const [top, bottom] = a.layer < b.layer ? [a, b] : [b, a], lane = [top];
    for (let layer = top.layer + 1; layer <= bottom.layer; layer++) {
        const spot = layer < bottom.layer ? newSpot(0, 0, layer) : bottom, previous = lane[lane.length - 1];
        if (spot !== bottom)
            layers[layer].push(spot);
        previous.below.push({spot, lane});
        spot.above.push({spot: previous, lane});
        lane.push(spot);
    }
    return lane;
}

/**
 * Puts the spots in the order of their wishes, and as near to those as they can be without touching: neighbours that
 * would collide form a group, which moves to the mean of its members' wishes.
 * @param {Spot[]} layer
 * @param {(spot: Spot) => Link[]} neighboursOf
 */
function settleLayer(layer, neighboursOf) {
    for (const spot of layer) {
        const neighbours = neighboursOf(spot);
        if (neighbours.length)
            spot.x = neighbours.reduce((sum, link) => sum + link.spot.x, 0) / neighbours.length;
    }
    layer.sort((a, b) => a.x - b.x);
    let end = 0;
    const packed = layer.map(({width}) => (end += width + SPOT_GAP) - width / 2);
    /** @type {{shift: number, size: number}[]} */
    const groups = [];
    layer.forEach((spot, index) => {
        let shift = spot.x - packed[index], size = 1;
        for (let last; (last = groups.at(-1)) && last.shift > shift; groups.pop()) {
            shift = (shift * size + last.shift * last.size) / (size + last.size);
            size += last.size;
        }
        groups.push({shift, size});
    });
    groups.flatMap(({shift, size}) => Array(size).fill(shift))
        .forEach((shift, index) => layer[index].x = packed[index] + shift);
}

/** Where a lane meets one side of a spot, at which the lanes keep the order of their other ends. */
function portOf(/** @type {Spot} */ spot, /** @type {Link[]} */ side, /** @type {Spot[]} */ lane) {
    const rank = side.sort((a, b) => a.spot.x - b.spot.x).findIndex((link) => link.lane === lane);
    return spot.x + spot.width * 0.6 * ((rank + 0.5) / side.length - 0.5);
}

/**
 * For each spot of a lane, where the edge enters its layer and where it leaves.
 * @returns {Point[]}
 */
function routeOf(/** @type {Spot[]} */ lane, /** @type {number[]} */ heights) {
    return lane.flatMap((spot, index) => {
        const isLast = index === lane.length - 1, x = portOf(spot, isLast ? spot.above : spot.below, lane);
        const top = spot.y + (index ? 0 : spot.height), bottom = isLast ? top : spot.y + heights[spot.layer];
        // The line has to stop short of its end for the arrowhead, so a short straight part is left out.
        return (bottom > top + 2 * ARROWHEAD ? [top, bottom] : [top]).map((y) => /** @type {Point} */ ([x, y]));
    });
}

/**
 * The routes run from the top down, whichever way their edges point. An edge from a node to itself has no points.
 * @param {{width: number, height: number}[]} sizes
 * @param {FlowEdge[]} edges
 */
function layOut(sizes, edges) {
    const nodes = sizes.map(({width, height}) => newSpot(width, height, 0));
    assignLayers(nodes, edges);
    /** @type {Spot[][]} */
    const layers = [];
    nodes.forEach((node) => (layers[node.layer] ??= []).push(node));
    const lanes = edges.map(([from, to]) => addLane(layers, nodes[from], nodes[to]));

    for (let sweep = 0; sweep < SWEEPS; sweep++) {
        layers.forEach((layer) => settleLayer(layer, (spot) => spot.above));
        [...layers].reverse().forEach((layer) => settleLayer(layer, (spot) => spot.below));
    }
    for (let sweep = 0; sweep < 4 * SWEEPS; sweep++)
        layers.forEach((layer) => settleLayer(layer, (spot) => [...spot.above, ...spot.below]));

    const spots = layers.flat(), heights = layers.map((layer) => greatestOf(layer.map(({height}) => height)));
    const left = spots.reduce((least, {x, width}) => Math.min(least, x - width / 2), Infinity) - PICTURE_MARGIN;
    let top = LAYER_GAP / 2;
    layers.forEach((layer, index) => {
        layer.forEach((spot) => Object.assign(spot, {x: spot.x - left, y: top}));
        top += heights[index] + LAYER_GAP;
    });
    return {
        nodes,
        routes: lanes.map((lane) => lane.length > 1 ? routeOf(lane, heights) : []),
        width: greatestOf(spots.map(({x, width}) => x + width / 2)) + PICTURE_MARGIN,
        height: top,
    };
}
