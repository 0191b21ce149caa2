package api

var policyTopic = topic{routes: []handler{Policy, AcceptPolicy, SetFlag, WhatIf, ExportBundle, Attest}}
