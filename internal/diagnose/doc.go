// Package diagnose finds incidents: the root causes of many slow or failed requests.
package diagnose
