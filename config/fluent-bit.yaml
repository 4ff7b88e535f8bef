# Sends a kube-apiserver's log and audit log, unparsed, to the collector of fluent-forward.yaml.
# docs/shippers.md explains each setting.
service:
  flush: 1
  storage.path: /var/lib/fluent-bit/chunks
  multiline_buffer_limit: 32MB

# Fluent Bit's chunks overtake each other, so an entry's lines must travel in one record.
# They keep their CRI prefixes, which the collector removes.
multiline_parsers:
  - name: klog-in-cri
    type: regex
    flush_timeout: 5000
    rules:
      - {state: start_state, regex: '/^\S+ \w+ [FP] ([IWEF]\d{4} \d\d:|\{"(ts|level)":)/', next_state: more}
      - {state: more, regex: '/^\S+ \w+ [FP](?! ([IWEF]\d{4} \d\d:|\{"(ts|level)":))/', next_state: more}

pipeline:
  inputs:
    - name: tail
      tag: kube-apiserver
      path: /var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log
      path_key: path # keeps apiservers apart, and names the pod
      multiline.parser: klog-in-cri
      read_from_head: true
      db: /var/lib/fluent-bit/kube-apiserver.db
      storage.type: filesystem
    - name: tail
      tag: kube-apiserver.audit
      path: /var/log/kubernetes/audit/audit.log
      path_key: path
      read_from_head: true
      buffer_max_size: 8MB
      skip_long_lines: true # otherwise a longer line ends the reading of its file
      db: /var/lib/fluent-bit/audit.db
      storage.type: filesystem
  outputs:
    - name: forward
      match: kube-apiserver*
      host: 127.0.0.1
      port: 24224
      retain_metadata_in_forward_mode: false # with the default, the collector cannot read a single record
      require_ack_response: true
      retry_limit: no_limits
