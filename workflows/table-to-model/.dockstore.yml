version: 1.2
workflows:
- name: main
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /table-to-model.ga
  testParameterFiles:
  - /table-to-model-tests.yml
  authors:
  - name: The galaxy-fnn contributors
