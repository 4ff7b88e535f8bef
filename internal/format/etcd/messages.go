package etcd

// fixedMessages names the messages of etcd's JSON that have all their values in fields.
var fixedMessages = map[string]string{
	"slow fdatasync":              SlowSync,
	"apply request took too long": SlowApply,
	"request stats":               SlowRequest,
	"trace":                       Trace,

	"waiting for ReadIndex response took too long, retrying":                         SlowReadIndex,
	"timed out waiting for read index response (local node might have slow network)": SlowReadIndex,

	"leadership transfer finished": LeaderTransferred,

	"lost TCP streaming connection with remote peer":        PeerLost,
	"peer became inactive (message send to peer failed)":    PeerLost,
	"failed to reach the peer URL":                          PeerLost,
	"prober detected unhealthy status":                      PeerLost,
	"peer became active":                                    PeerActive,
	"prober found high clock drift":                         PeerClockDrift,
	"established TCP streaming connection with remote peer": PeerStreamOpened,
	"closed TCP streaming connection with remote peer":      PeerStreamClosed,
	"stopped TCP streaming connection with remote peer":     PeerStreamClosed,
	"failed to find remote peer in cluster":                 PeerUnknown,
	"failed to get version":                                 PeerVersionUnknown,

	"message exceeded backend quota; raising alarm": QuotaExceeded,
	"alarm raised":                          AlarmRaised,
	"serving /health false due to an alarm": AlarmRaised,
	"alarm disarmed":                        AlarmCleared,
	"Health check error":                    HealthCheckFailed,

	"compact tree index":               CompactionStarted,
	"finished scheduled compaction":    CompactionFinished,
	"defragmenting":                    DefragmentationStarted,
	"defragmented":                     DefragmentationFinished,
	"finished defragmenting directory": DefragmentationFinished,
	"failed to defragment":             DefragmentationFailed,

	"rejected connection":                    ConnectionRejected,
	"rejected connection on client endpoint": ConnectionRejected,
	"rejected connection on peer endpoint":   ConnectionRejected,

	"starting an etcd server":        ServerStarted,
	"received signal; shutting down": ServerStopping,
	"failed to verify flags":         ServerFailed,
	"closing etcd server":            ServerStopping,
}

// serverPatterns are the messages of the text format, and those of the JSON that vary. The first that fits wins.
var serverPatterns = []pattern{
	newPattern(Trace, `trace[{}] {operation}`),
	newPattern(SlowSync, `sync duration of {took}, expected less than `),
	newPattern(SlowApply, `read-only {} request "{quoted-read}" with result "{result}" took too long ({took}) to execute`),
	newPattern(SlowApply, `read-only {} request "{quoted-read}" took too long ({took}) to execute`),
	newPattern(SlowApply, `request "{quoted-write}" with result "{result}" took too long ({took}) to execute`),
	newPattern(SlowApply, `request "{quoted-write}" took too long ({took}) to execute`),
	newPattern(SlowApply, `apply entries took too long [{took} for `),
	newPattern(SlowReadIndex, `waiting for ReadIndex response took too long`),
	newPattern(SlowReadIndex, `timed out waiting for read index response{}timeout: {timeout}`),
	newPattern(SlowReadIndex, `timed out waiting for read index response`),
	newPattern(StaleReadIndex, `ignored out-of-date read index response`),
	newPattern(LateHeartbeat, `leader failed to send out heartbeat on time`),
	newPattern(LateHeartbeat, `failed to send out heartbeat on time (exceeded the {} timeout for {exceeded-duration}, to {peer-id})`),
	newPattern(LateHeartbeat, `failed to send out heartbeat on time (exceeded the {} timeout for {exceeded-duration})`),
	newPattern(ServerOverloaded, `server is likely overloaded`),

	newPattern(LeaderElected, `raft.node: {local-member-id} elected leader {new-leader-member-id} at term {term}`),
	newPattern(LeaderChanged, `raft.node: {local-member-id} changed leader from {old-leader-member-id} to {new-leader-member-id} at term {term}`),
	newPattern(LeaderLost, `raft.node: {local-member-id} lost leader {lost-leader-id} at term {term}`),

	newPattern(PeerLost, `lost the TCP streaming connection with peer {peer-id} (`),
	newPattern(PeerLost, `peer {peer-id} became inactive`),
	newPattern(PeerLost, `failed to reach the peerURL({}) of member {peer-id} ({error}`),
	newPattern(PeerLost, `failed to dial {peer-id} on {} ({error}`),
	newPattern(PeerLost, `failed to read {peer-id} on {} ({error}`),
	newPattern(PeerLost, `failed to write {peer-id} on {} ({error}`),
	newPattern(PeerLost, `failed to post {peer-id} on {} ({error}`),
	newPattern(PeerLost, `failed to heartbeat {peer-id} on {} ({error}`),
	newPattern(PeerLost, `health check for peer {peer-id} could not connect: {error}`),
	newPattern(PeerActive, `peer {peer-id} became active`),
	newPattern(PeerBufferFull, `dropped internal raft message to {peer-id} since {}buffer is full`),
	newPattern(PeerBufferFull, `dropped internal raft message from {peer-id} since {}buffer is full`),
	newPattern(PeerBufferFull, `dropped internal Raft message since {}buffer is full`),
	newPattern(PeerBufferFull, `dropped Raft message since {}buffer is full`),
	newPattern(PeerClockDrift, `the clock difference against peer {peer-id} is too high [{clock-drift} > `),
	newPattern(PeerStreamOpened, `established a TCP streaming connection with peer {peer-id} (`),
	newPattern(PeerStreamClosed, `closed {} TCP streaming connection with peer {peer-id} (`),
	newPattern(PeerUnknown, `failed to find member {peer-id} in cluster `),
	newPattern(PeerVersionUnknown, `cannot get the version of member {peer-id} ({error}`),

	newPattern(QuotaExceeded, `applying raft message exceeded backend quota`),
	newPattern(AlarmRaised, `alarm {alarm} raised by peer {peer-id}`),
	newPattern(AlarmRaised, `/health error due to {alarm}`),
	newPattern(AlarmCleared, `alarm disarmed {alarm}`),
	newPattern(HealthCheckFailed, `/health error; QGET failed {error}`),
	newPattern(HealthCheckFailed, `/health error`),
	newPattern(HealthCheckFailed, `serving /health false`),
	newPattern(CompactionStarted, `store.index: compact `),
	newPattern(CompactionFinished, `finished scheduled compaction at {} (took {took})`),
	newPattern(DefragmentationStarted, `starting to defragment the storage backend`),
	newPattern(DefragmentationFinished, `finished defragmenting the storage backend`),
	newPattern(DefragmentationFailed, `failed to defragment the storage backend ({error}`),

	newPattern(ConnectionRejected, `rejected connection from "{remote-addr}" (error "{error}", ServerName `),
	newPattern(ConnectionBroken, `transport: http2Server.HandleStreams failed to read frame: {error}`),
	newPattern(ServerStarted, `etcd Version: {etcd-version}`),
	newPattern(ServerStopping, `received {} signal, shutting down...`),
	newPattern(ServerFailed, `error verifying flags, {error}`),
	newPattern(ConfigWarning, `simple token is not cryptographically signed`),
	newPattern(ConfigWarning, `Running http and grpc server on single port.`),

	// These start with a slot, so they cost a search of the message and come last.
	newPattern(ElectionStarted, `{local-member-id} is starting a new election at term {term}`),
	newPattern(LeaderTransferred, `{local-member-id} finished leadership transfer from {old-leader-member-id} to {new-leader-member-id} (took {took})`),
	// The member that is handed the leadership prints this one.
	newPattern(LeaderTransferred, `{local-member-id} [term {term}] received MsgTimeoutNow from {old-leader-member-id} and starts an election`),
}
