package apiurl

// OtherMethod is the semantic conventions' value for a method that is not known.
const OtherMethod = "_OTHER"

// IsMethod reports whether a verb is itself an HTTP method.
func IsMethod(verb string) bool {
	return verb != "" && verb != OtherMethod && Method(verb) == verb
}

// Method returns the HTTP method behind a verb of the log or the audit log. It is OtherMethod
// if several fit, as for the CONNECT that the apiserver prints for an exec, and "" if there is no verb.
func Method(verb string) string {
	switch verb {
	case "":
		return ""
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
	return OtherMethod
}
