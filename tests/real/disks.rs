//! A disk that fills up, and one that turns read-only, each mounted for the test alone.

use crate::rig::search_path;
use crate::support::{Run, Sandbox};

/// Runs the script with a small disk as `$DISK`, and a card whose file is exported.
fn on_a_disk(folder: &str, script: &str) -> Run {
    let mut sandbox = Sandbox::new();
    sandbox.set("PATH", search_path());
    sandbox.set("DISK", sandbox.path(folder));
    let start = r#"mount -t tmpfs -o size=1m none "$DISK"; cd "$PWD"; mcpdesk add a --scope project --env N=0 -- server; mcpdesk edit a --order 1"#;
    Run::of(sandbox.command("unshare").args(["--mount", "sh", "-ec", &format!("{start}\n{script}")]), "").exits(0)
}

/// The disk has four more kilobytes free each time, so the write fails at each of its steps in turn.
const FILLING: &str = r#"
    for free in $(seq 0 4 160); do
        cat /dev/zero > "$DISK/filler" 2>/dev/null || truncate -s "-${free}K" "$DISK/filler"
        cp .mcp.json ../old.json
        code=0; mcpdesk edit a --env "N=x$free" || code=$?
        echo "exit $code"
        rm "$DISK/filler"
        cmp -s .mcp.json ../old.json || grep -q "x$free" .mcp.json
        if mcpdesk history a | grep -q "x$free"; then test $code != 2; else test $code = 2; fi
        mcpdesk export --refresh
        mcpdesk export --check
    done
    mcpdesk backup ../checked.db"#;

#[test]
fn a_full_disk_leaves_each_change_whole_or_absent() {
    on_a_disk("home", FILLING).says("exit 2").says("exit 0").says("No space left");
    on_a_disk("project", FILLING).says("exit 1").says("exit 0");
}

#[test]
fn a_read_only_disk_refuses_the_change_or_leaves_the_file_stale_until_it_is_writable() {
    let script = r#"
        mount -o remount,ro "$DISK"
        mcpdesk edit a --env N=later || echo "exit $?"
        mcpdesk get a
        grep -q '"0"' .mcp.json
        mount -o remount,rw "$DISK"
        mcpdesk edit a --env N=later
        grep -q later .mcp.json
        mcpdesk export --check"#;
    on_a_disk("home", script).says("exit 2");
    on_a_disk("project", script).says("exit 1").says("read-only");
}
