package apiurl

import (
	"strconv"
	"strings"
)

// SplitAddress reads `10.0.0.7:443` or `[::1]:443`. The port is 0 if there is none.
func SplitAddress(address string) (host string, port int) {
	colon := strings.LastIndexByte(address, ':')
	if colon < 0 {
		return address, 0
	}
	host = address[:colon]
	port, err := strconv.Atoi(address[colon+1:])
	isBareIPv6 := strings.Contains(host, ":") && host[0] != '['
	if err != nil || isBareIPv6 {
		return address, 0
	}
	return strings.TrimSuffix(strings.TrimPrefix(host, "["), "]"), port
}
