package redact

// These names are the same in every cluster, and a diagnosis cannot be followed without them.
var (
	builtInNamespaces = setOf(`default kube-system kube-public kube-node-lease`)

	calendarWords = setOf(`Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun UTC`)

	shortGroups = setOf(`apps autoscaling batch extensions policy`)

	// builtInResources includes the names under which etcd stores some of them.
	builtInResources = setOf(`
		apiservices bindings certificatesigningrequests clusterrolebindings clusterroles clustertrustbundles
		componentstatuses configmaps controllerrevisions cronjobs csidrivers csinodes csistoragecapacities
		customresourcedefinitions daemonsets deployments deviceclasses endpoints endpointslices events flowschemas
		horizontalpodautoscalers ingressclasses ingresses ipaddresses jobs leasecandidates leases limitranges
		localsubjectaccessreviews mutatingadmissionpolicies mutatingadmissionpolicybindings
		mutatingwebhookconfigurations namespaces networkpolicies nodes persistentvolumeclaims persistentvolumes
		poddisruptionbudgets pods podsecuritypolicies podtemplates priorityclasses prioritylevelconfigurations
		replicasets replicationcontrollers resourceclaims resourceclaimtemplates resourcequotas resourceslices
		rolebindings roles runtimeclasses secrets selfsubjectaccessreviews selfsubjectreviews selfsubjectrulesreviews
		serviceaccounts servicecidrs services statefulsets storageclasses storageversions subjectaccessreviews
		tokenreviews validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations
		volumeattachments volumeattributesclasses
		masterleases minions specs
	`)

	wellKnown = setOf(`
		default kube-system kube-public kube-node-lease

		kubernetes kube-apiserver kube-controller-manager kube-scheduler kube-proxy kube-probe kubelet kubectl kubeadm
		cloud-controller-manager metrics-server coredns kube-dns etcd apiserver k3s k0s curl Go-http-client
		localhost system exempt probes unknown true false linux darwin windows amd64 arm64 Format

		api apis registry healthz livez readyz metrics openapi version
		approval attach binding ephemeralcontainers eviction exec finalize log portforward proxy resize scale status token
		get list watch create update patch delete deletecollection

		metadata.name metadata.namespace spec.nodeName status.phase
	`)
)
