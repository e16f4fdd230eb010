package platform

func allSockets([]entry) []socket { return tcpSockets() }
