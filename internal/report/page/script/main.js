// Every change goes to the view, and the view is then drawn whole.

function draw() {
  keepingFocus(() => {
    drawFilterBar();
    drawTimeline();
    drawScope(byId("summary-section"), []);
    drawScope(byId("profile-section"), []);
    drawStalls();
    drawRequests();
    drawShares("clients", "client", report.clients);
    drawShares("resources", "resource", report.resources);
    drawShares("slow-webhooks", "webhook", report.slow_webhooks);
    drawWebhooks();
    drawFailures();
    drawMessages("problems", messages, problemGroups);
    drawMessages("etcd-events", etcdEvents, etcdGroups);
  });
}

function drawViewInURL() {
  view = viewInURL();
  draw();
}

drawSummary();
drawProfile();
drawIncidents();
drawViewInURL();
addEventListener("popstate", drawViewInURL);
listenToFilterBar();
listenToTimeline();
listenToRequests();
listenToLists();
