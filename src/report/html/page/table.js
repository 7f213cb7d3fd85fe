// table.js: a table that sorts by any column, and makes its rows only as they are asked for.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {"number" | "name" | "text"} kind
 * @property {(row: Row) => string | number | null} value what it sorts by
 * @property {(row: Row) => Node | string} [show]
 */

const ROWS_AT_ONCE = 100;

/** @param {string | number | null} a @param {string | number | null} b */
function compareCells(a, b) {
    return a === b ? 0 : (a ?? -1) < (b ?? -1) ? -1 : 1;
}

/** @template Row */
class SortableTable {
    /**
     * @param {HTMLElement} holder
     * @param {Column<Row>[]} columns
     * @param {Row[]} rows
     * @param {number} sortedBy the index of a column, or -1 to keep the rows' order
     */
    constructor(holder, columns, rows, sortedBy) {
        this.columns = columns;
        this.rows = rows;
        this.sortedBy = sortedBy;
        this.isDescending = true;
        this.headings = columns.map(({title, kind}, index) =>
            element("th", {scope: "col", class: kind}, button(title, () => this.sortBy(index))));
        this.body = element("tbody");
        this.extent = element("span", {role: "status"});
        this.more = button("Show more", () => this.addRows());
        holder.replaceChildren(
            element("table", {}, element("thead", {}, element("tr", {}, ...this.headings)), this.body),
            element("p", {class: "remark quiet"}, this.extent, " ", this.more));
        this.setRows(rows);
    }

    /** @param {number} index */
    sortBy(index) {
        this.isDescending = index === this.sortedBy ? !this.isDescending : this.columns[index].kind === "number";
        this.sortedBy = index;
        this.setRows(this.rows);
    }

    /** @param {Row[]} rows */
    setRows(rows) {
        this.rows = rows;
        this.headings.forEach((heading) => heading.removeAttribute("aria-sort"));
        if (this.sortedBy >= 0) {
            const {value} = this.columns[this.sortedBy], sign = this.isDescending ? -1 : 1;
            rows.sort((a, b) => sign * compareCells(value(a), value(b)));
            this.headings[this.sortedBy].setAttribute("aria-sort", this.isDescending ? "descending" : "ascending");
        }
        this.body.replaceChildren();
        this.addRows();
    }

    addRows() {
        const start = this.body.rows.length;
        for (const row of this.rows.slice(start, start + ROWS_AT_ONCE))
            this.body.append(element("tr", {}, ...this.columns.map((column) => this.cell(column, row))));
        const shown = this.body.rows.length;
        this.more.hidden = shown === this.rows.length;
        this.extent.textContent = (this.more.hidden ? "" : `${grouped(shown)} of `) + quantity(this.rows.length, "row");
        this.body.dispatchEvent(new Event("rows", {bubbles: true}));
    }

    /** @param {Column<Row>} column @param {Row} row */
    cell(column, row) {
        const value = column.value(row) ?? "";
        const content = column.show?.(row) ?? (typeof value === "number" ? grouped(value) : value);
        return element("td", column.kind === "number" ? {class: "number"} : {class: column.kind, title: value}, content);
    }
}

/**
 * One of the tool's tables, or that of unobserved code.
 * @param {ExtraTable} table
 */
function extraTable({title, summary, columns, rows}) {
    const holder = element("div", {class: "scroller"});
    /** @type {Column<(string | number | null)[]>[]} */
    const sortable = columns.map(({name, isNumber}, index) =>
        ({title: name, kind: isNumber ? "number" : "text", value: (row) => row[index]}));
    new SortableTable(holder, sortable, rows, -1);
    return element("section", {"aria-label": title},
        element("div", {class: "bar"}, element("h2", {}, title), element("p", {class: "quiet"}, summary)), holder);
}
