// Has a pipe pass for a terminal of ten rows.
Object.assign(process.stdout, { isTTY: true, rows: 10, columns: 80 });
