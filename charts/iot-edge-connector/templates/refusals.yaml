{{- /* What the schema cannot say, or not in words that help. */ -}}
{{- with .Values }}
{{- if hasKey .env "nodeTaint" }}
{{- fail "env.nodeTaint is no longer read. Remove it, and set taint.key, taint.value and taint.effect, or leave them as they are and run `daytwo migrate-tolerations` on your manifests." }}
{{- end }}
{{- if not .env.nodeName }}
{{- fail "env.nodeName is required. Set it to the virtual node's name, such as iot-edge-connector-hub0." }}
{{- end }}
{{- if not .env.provider }}
{{- fail "env.provider is required. Set it to web or iotedge." }}
{{- end }}
{{- range $name, $image := pick . "edgeproviderimage" "vkimage" }}
{{- if regexMatch "(^|/)microsoft/(virtual-kubelet|iot-edge-vk-provider)$" $image.repository }}
{{- fail (printf "%s.repository names Microsoft's image, which this chart cannot run. Name daytwo's, and leave out the old tag." $name) }}
{{- end }}
{{- end }}
{{- if eq (int .edgeproviderimage.port) 10250 }}
{{- fail "edgeproviderimage.port cannot be 10250, which is the kubelet's. Choose another." }}
{{- end }}
{{- end }}
