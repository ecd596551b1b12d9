version: 1.2
workflows:
- name: main
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /car-prices.ga
  testParameterFiles:
  - /car-prices-tests.yml
  authors:
  - name: The galaxy-fnn contributors
