package apiurl

// Method returns the HTTP method behind a verb of the log or the audit log, or "" if several fit.
func Method(verb string) string {
	switch verb {
	case "GET", "LIST", "WATCH", "get", "list", "watch":
		return "GET"
	case "POST", "CREATE", "post", "create":
		return "POST"
	case "PUT", "UPDATE", "put", "update":
		return "PUT"
	case "PATCH", "APPLY", "patch":
		return "PATCH"
	case "DELETE", "DELETECOLLECTION", "delete", "deletecollection":
		return "DELETE"
	case "HEAD", "head":
		return "HEAD"
	case "OPTIONS", "options":
		return "OPTIONS"
	}
	return ""
}
