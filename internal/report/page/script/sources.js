// What the logs given can show, and what the command's filters left of it. What was filtered out never reads as not logged.

const ADD_AUDIT_LOG = "Add the audit log";
const ADD_SERVER_LOG = "Add the apiserver's log";

/** @type {Filtering} */
const filtering = activity.filtering;
const isNarrowed = filtering.narrows_requests || filtering.narrows_time;

/** Only audit events and HTTP lines show fast requests, and any request's status. */
const showsAllRequests = filtering.has_calls;
/** From 1.31 a log has Trace blocks only at -v=2, so one that shows no request at all proves nothing. */
const showsSlowRequests = showsAllRequests || filtering.has_blocks;
const hasServerLog = activity.has_log || filtering.has_log;
const hasEtcdLog = activity.has_etcd_log || filtering.has_etcd_log;

/** Says why a figure of the apiserver is missing. @param {string} advice What to do if the logs lack it. */
function whyMissing(advice) {
  if (filtering.leaves_out_apiserver) return { title: "Left out", advice: "Report without --service" };
  return { title: "Not logged", advice };
}

/** Names the requests that the report's figures count. It is empty if they count all. */
function scopeOfRequests() {
  if (filtering.narrows_requests) return "in the matching requests";
  return filtering.narrows_time ? "in the chosen time" : "";
}

/** Log entries follow only the command's filters of time. */
function scopeOfEntries() {
  return [filtering.narrows_requests && "of all clients", filtering.narrows_time && "in the chosen time"].filter(Boolean).join(" ");
}

/** A webhook's failures are counted from both requests and log entries. */
function scopeOfWebhooks() {
  return filtering.narrows_requests && hasServerLog ? `${scopeOfRequests()} or the apiserver's log` : scopeOfRequests();
}
